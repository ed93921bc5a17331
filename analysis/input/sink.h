/* The methods of every sink class of the plugin. */
#ifndef INPUT_SINK_H
#define INPUT_SINK_H

#include <babeltrace2/babeltrace.h>

/* `only` is as for driver_new(). `data` is a struct feed, or NULL. */
bt_component_class_initialize_method_status sink_initialize(bt_self_component_sink *self, const char *only,
                                                            const bt_value *params, void *data);

/* There is always one free input port, so any number of streams can be connected, with or without a muxer. */
bt_component_class_port_connected_method_status sink_port_connected(bt_self_component_sink *self,
                                                                    bt_self_component_port_input *port,
                                                                    const bt_port_output *other);
bt_component_class_sink_consume_method_status sink_consume(bt_self_component_sink *self);
void sink_finalize(bt_self_component_sink *self);

#endif
