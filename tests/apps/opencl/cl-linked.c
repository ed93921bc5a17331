/* Links the plugin, whose constructor therefore runs before those of preloaded libraries. */
void plugin_calls(long count);

int main(void)
{
    plugin_calls(1);
    return 0;
}
