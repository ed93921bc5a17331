/* Prints "ready", then the number of each signal that it gets, until it gets SIGRTMAX. Ctrl-Z stops it. */
#include <signal.h>
#include <stdio.h>

int main(void)
{
    sigset_t logged;
    sigfillset(&logged);
    sigdelset(&logged, SIGTSTP);
    sigprocmask(SIG_BLOCK, &logged, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (int number; (number = sigwaitinfo(&logged, NULL)) != SIGRTMAX;)
        if (number > 0)
            printf("%d\n", number);
    return 0;
}
