/* Starts iprof-writer, and sends it events: see writer.h. */
#include "lttng/writer.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/provider.h"
#include "lttng/daemon.h"
#include "os/install_paths.h"
#include "os/proc.h"
#include "os/resource_limits.h"

#define TIMEOUT_S 20

static _Noreturn void become_writer(const char *lttng_home, int input)
{
    char *program = g_build_filename(install_paths_get()->helper_dir, INSTALLED_WRITER_PROGRAM, NULL);
    char *provider = g_build_filename(install_paths_get()->library_dir, IPROF_PROVIDER_LIBRARY, NULL);
    char **environment = daemon_client_environment(NULL, lttng_home);
    if (getenv("LD_LIBRARY_PATH"))
        environment = g_environ_setenv(environment, "LD_LIBRARY_PATH", getenv("LD_LIBRARY_PATH"), true);
    limits_fit_to_lttng();
    if (!message_debugging)
        proc_silence(STDERR_FILENO);
    if (dup2(input, STDIN_FILENO) == STDIN_FILENO)
        execve(program, (char *[]){INSTALLED_WRITER_PROGRAM, provider, NULL}, environment);
    debug("cannot run %s: %s", program, g_strerror(errno));
    _exit(EXIT_FAILURE);
}

struct writer writer_start(const char *lttng_home)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct writer){-1, -1};
    setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){TIMEOUT_S, 0}, sizeof(struct timeval));
    pid_t pid = proc_fork(INSTALLED_WRITER_PROGRAM, true);
    if (pid == 0)
        become_writer(lttng_home, ends[1]);
    close(ends[1]);
    return (struct writer){pid, ends[0]};
}

static bool send_all(int socket, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t sent = send(socket, (const char *)data + done, bytes - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(sent, 0);
    }
    return true;
}

bool writer_send(const struct writer *writer, const GByteArray *events)
{
    return send_all(writer->socket, &events->len, sizeof events->len) &&
           send_all(writer->socket, events->data, events->len);
}

bool writer_finish(const struct writer *writer)
{
    if (writer->socket >= 0)
        close(writer->socket);
    return writer->pid > 0 && proc_wait(writer->pid, TIMEOUT_S * NS_PER_S);
}
