/* Arrows from sends to receives. Each end is a mark on its process's track "Messages": at the start of the
 * call that sent, and at the end of the call that completed the receipt. */
#ifndef EXPORT_TIMELINE_MESSAGE_ARROWS_H
#define EXPORT_TIMELINE_MESSAGE_ARROWS_H

#include "order/order.h"

/* Looks ahead through all calls to pair the messages. */
struct message_arrows *message_arrows_new(struct run *run, struct order *order, GError **error);
void message_arrows_free(struct message_arrows *arrows);

/* For every call, in order: gives a SPAN_NOTE for each end of an arrow that it has. */
void message_arrows_take(struct message_arrows *arrows, const struct span *call, span_taker *take,
                         void *data);

#endif
