/* A plugin whose constructor and destructor run what the program has set up, while the linker's lock is held.
 */
extern void (*plugin_starts)(void), (*plugin_ends)(void);

__attribute__((constructor)) static void start(void)
{
    if (plugin_starts)
        plugin_starts();
}

__attribute__((destructor)) static void end(void)
{
    if (plugin_ends)
        plugin_ends();
}
