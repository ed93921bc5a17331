/* Kokkos before 3.7 finds its tool only through KOKKOS_PROFILE_LIBRARY, of which later ones warn. So the
 * launcher cannot set that for every program, and we set it here for one that is linked with such a Kokkos.
 */
#include <stdlib.h>

#include "core/link/modules.h"
#include "user_tool.h"

/* Kokkos::Tools::Experimental::Impl::tool_invoked_fence, from 3.4. Earlier ones fence for every tool. */
extern const char from_3_4[] __asm__("_ZN6Kokkos5Tools12Experimental4Impl18tool_invoked_fenceEj")
    __attribute__((weak));
/* Kokkos::initialize(InitializationSettings const &) */
extern const char from_3_7[] __asm__("_ZN6Kokkos10initializeERKNS_22InitializationSettingsE")
    __attribute__((weak));

bool kokkos_is_old(void)
{
    return from_3_4 && !from_3_7;
}

__attribute__((constructor)) static void name_the_tool(void)
{
    struct guest guest = guest_enter();
    struct module self;
    if (kokkos_is_old() && module_at(name_the_tool, &self))
        setenv("KOKKOS_PROFILE_LIBRARY", self.path, false);
    guest_leave(guest);
}
