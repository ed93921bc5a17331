/* Connects Babeltrace2's sink methods to the driver. */
#include "input/sink.h"

#include <inttypes.h>

#include "driver.h"
#include "input/reader.h"
#include "report/runs/run_list.h"

struct sink {
    struct feed *feed;
    struct feed own_feed; /* if the program gave none */
    struct reader *reader;
    uint64_t next_port;
    bt_message_iterator *iterator; /* one at a time: each holds a file and a mapping */
};

static const struct feed_methods methods = {driver_event,  driver_warn,    driver_summary_read,
                                            driver_finish, driver_outline, run_list_print,
                                            driver_free};

static struct sink *sink_of(bt_self_component_sink *self)
{
    return bt_self_component_get_data(bt_self_component_sink_as_self_component(self));
}

static uint64_t port_count(bt_self_component_sink *self)
{
    return bt_component_sink_get_input_port_count(bt_self_component_sink_as_component_sink(self));
}

static bool add_port(bt_self_component_sink *self)
{
    uint64_t count = port_count(self);
    g_autofree char *name = count ? g_strdup_printf("in%" PRIu64, count) : g_strdup("in");
    return bt_self_component_sink_add_input_port(self, name, NULL, NULL) ==
           BT_SELF_COMPONENT_ADD_PORT_STATUS_OK;
}

static void raise_error(bt_self_component_sink *self, const GError *error)
{
    BT_CURRENT_THREAD_ERROR_APPEND_CAUSE_FROM_COMPONENT(bt_self_component_sink_as_self_component(self), "%s",
                                                        error ? error->message : "unknown error");
}

static void free_sink(struct sink *sink)
{
    bt_message_iterator_put_ref(sink->iterator);
    g_clear_pointer(&sink->reader, reader_free);
    g_clear_pointer(&sink->own_feed.driver, driver_free);
    g_clear_error(&sink->own_feed.error);
    g_free(sink);
}

bt_component_class_initialize_method_status sink_initialize(bt_self_component_sink *self, const char *only,
                                                            const bt_value *params, void *data)
{
    if (!add_port(self))
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_MEMORY_ERROR;
    struct sink *sink = g_new0(struct sink, 1);
    struct feed *feed = sink->feed = data ? data : &sink->own_feed;
    feed->methods = &methods;
    if (!feed->driver && !(feed->driver = driver_new(params, only, feed, &feed->error))) {
        raise_error(self, feed->error);
        free_sink(sink);
        return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_ERROR;
    }
    sink->reader = reader_new(feed->driver);
    bt_self_component_set_data(bt_self_component_sink_as_self_component(self), sink);
    return BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_OK;
}

bt_component_class_port_connected_method_status sink_port_connected(bt_self_component_sink *self,
                                                                    bt_self_component_port_input *port,
                                                                    const bt_port_output *other)
{
    (void)port;
    (void)other;
    return add_port(self) ? BT_COMPONENT_CLASS_PORT_CONNECTED_METHOD_STATUS_OK
                          : BT_COMPONENT_CLASS_PORT_CONNECTED_METHOD_STATUS_MEMORY_ERROR;
}

/* A stream that fails costs only the rest of that stream. */
static void note_damage(struct sink *sink, const bt_error *error)
{
    const char *cause = "unknown error";
    if (error && bt_error_get_cause_count(error))
        cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
    if (sink->feed == &sink->own_feed) {
        g_autofree char *text =
            g_strdup_printf("The trace is damaged, and was read only in part (%s).", cause);
        driver_warn(sink->feed->driver, IPROF_LOSS_TOTALS, text);
    }
    sink->feed->damaged = true;
    if (error)
        bt_error_release(error);
}

static bool open_next_port(bt_self_component_sink *self, struct sink *sink)
{
    while (!sink->iterator && sink->next_port < port_count(self)) {
        bt_self_component_port_input *port =
            bt_self_component_sink_borrow_input_port_by_index(self, sink->next_port++);
        if (bt_port_is_connected(
                bt_port_input_as_port_const(bt_self_component_port_input_as_port_input(port))) &&
            bt_message_iterator_create_from_sink_component(self, port, &sink->iterator) !=
                BT_MESSAGE_ITERATOR_CREATE_FROM_SINK_COMPONENT_STATUS_OK)
            note_damage(sink, bt_current_thread_take_error());
    }
    return sink->iterator;
}

static bt_component_class_sink_consume_method_status finish(bt_self_component_sink *self, struct sink *sink)
{
    g_autoptr(GError) error = NULL;
    if (sink->feed != &sink->own_feed || driver_finish(sink->feed->driver, NULL, &error))
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_END;
    raise_error(self, error);
    return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_ERROR;
}

bt_component_class_sink_consume_method_status sink_consume(bt_self_component_sink *self)
{
    struct sink *sink = sink_of(self);
    if (!open_next_port(self, sink))
        return finish(self, sink);

    bt_message_array_const messages;
    uint64_t count;
    bt_message_iterator_next_status status = bt_message_iterator_next(sink->iterator, &messages, &count);
    /* The CTF source can give the events before some damage as a success, and leave its error behind. */
    const bt_error *error = bt_current_thread_take_error();
    if (error || status < 0)
        note_damage(sink, error);
    if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_AGAIN)
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_AGAIN;
    if (status != BT_MESSAGE_ITERATOR_NEXT_STATUS_OK) {
        BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(sink->iterator);
        return BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK;
    }
    bool go_on = true;
    sink->feed->in_analysis = true;
    for (uint64_t i = 0; i < count; i++) {
        go_on = go_on && reader_take(sink->reader, messages[i]);
        bt_message_put_ref(messages[i]);
    }
    sink->feed->in_analysis = false;
    return go_on ? BT_COMPONENT_CLASS_SINK_CONSUME_METHOD_STATUS_OK : finish(self, sink);
}

void sink_finalize(bt_self_component_sink *self)
{
    free_sink(sink_of(self));
}
