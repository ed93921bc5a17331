/* The Babeltrace2 plugin `iprof`: one sink, under a name for each thing that it can write. */
#include "input/sink.h"
#include "outputs.h"

BT_PLUGIN_MODULE();
BT_PLUGIN(iprof);
BT_PLUGIN_DESCRIPTION("Reports on the GPU API traces that iprof-c records");
BT_PLUGIN_LICENSE("MIT");

/* `flag` is a parameter that the class turns on, or NULL. */
static bt_component_class_initialize_method_status initialize(bt_self_component_sink *self, const char *only,
                                                              const char *flag, const bt_value *params,
                                                              void *data)
{
    bt_value *all = NULL;
    bt_component_class_initialize_method_status status =
        BT_COMPONENT_CLASS_INITIALIZE_METHOD_STATUS_MEMORY_ERROR;
    if (bt_value_copy(params, &all) == BT_VALUE_COPY_STATUS_OK &&
        (!flag || bt_value_map_insert_bool_entry(all, flag, BT_TRUE) == BT_VALUE_MAP_INSERT_ENTRY_STATUS_OK))
        status = sink_initialize(self, only, all, data);
    bt_value_put_ref(all);
    return status;
}

#define SINK_CLASS(name, only, flag, description)                                                      \
    static bt_component_class_initialize_method_status initialize_##name(                              \
        bt_self_component_sink *self, bt_self_component_sink_configuration *configuration,             \
        const bt_value *params, void *data)                                                            \
    {                                                                                                  \
        (void)configuration;                                                                           \
        return initialize(self, only, flag, params, data);                                             \
    }                                                                                                  \
    BT_PLUGIN_SINK_COMPONENT_CLASS(name, sink_consume);                                                \
    BT_PLUGIN_SINK_COMPONENT_CLASS_DESCRIPTION(name, description);                                     \
    BT_PLUGIN_SINK_COMPONENT_CLASS_HELP(name, "The parameters are iprof-c's long reporting options."); \
    BT_PLUGIN_SINK_COMPONENT_CLASS_INITIALIZE_METHOD(name, initialize_##name);                         \
    BT_PLUGIN_SINK_COMPONENT_CLASS_INPUT_PORT_CONNECTED_METHOD(name, sink_port_connected);             \
    BT_PLUGIN_SINK_COMPONENT_CLASS_FINALIZE_METHOD(name, sink_finalize);

SINK_CLASS(tally, NULL, NULL, "Print the tally")
SINK_CLASS(listing, NULL, "trace", "Print a line for each call")
SINK_CLASS(report, NULL, NULL, "Print the report, and write every export that a parameter names")

#define NO_CLASS(name)
#define EXPORT_CLASS(name, description) SINK_CLASS(name, #name, NULL, description)
OUTPUTS(NO_CLASS, EXPORT_CLASS)
