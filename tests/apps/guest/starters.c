/* starters FUNCTION CHANGE PROGRAM ARGUMENT: starts the program through that function of the C library, after
 * making a CHANGE to the environment: NAME=VALUE, NAME to remove it, or "clear". */
#include <fcntl.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    char *change = argv[2], *program = argv[3], **arguments = argv + 3, command[4096];
    if (strcmp(change, "clear") == 0)
        clearenv();
    else
        putenv(change);
    snprintf(command, sizeof command, "%s %s", program, argv[4]);

    pid_t child;
    int status = -1;
#define IS(function) (strcmp(argv[1], #function) == 0)
    if (IS(execve))
        execve(program, arguments, environ);
    if (IS(execv))
        execv(program, arguments);
    if (IS(execvp))
        execvp(program, arguments);
    if (IS(execvpe))
        execvpe(program, arguments, environ);
    if (IS(execl))
        execl(program, program, argv[4], NULL);
    if (IS(execlp))
        execlp(program, program, argv[4], NULL);
    if (IS(execle))
        execle(program, program, argv[4], NULL, environ);
    if (IS(fexecve))
        fexecve(open(program, O_RDONLY), arguments, environ ? environ : (char *[]){NULL});
#if __GLIBC_PREREQ(2, 34)
    if (IS(execveat))
        execveat(AT_FDCWD, program, arguments, environ, 0);
#endif
    if (IS(posix_spawn) && posix_spawn(&child, program, NULL, NULL, arguments, environ) == 0)
        wait(&status);
    if (IS(posix_spawnp) && posix_spawnp(&child, program, NULL, NULL, arguments, environ) == 0)
        wait(&status);
    if (IS(system))
        status = system(command);
    if (IS(popen))
        status = pclose(popen(command, "w"));
    return status != 0;
}
