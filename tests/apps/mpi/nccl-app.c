/* One of WORLD_SIZE ranks, as torchrun starts them. Its communicator numbers them in reverse. */
#include <stdlib.h>

#include "prototypes.h"

int main(void)
{
    const char *ranks = getenv("WORLD_SIZE"), *own = getenv("RANK");
    int size = ranks ? atoi(ranks) : 1, rank = size - 1 - (own ? atoi(own) : 0);
    static char buffer[1];
    ncclComm_t comm;
    if (size < 1 || ncclCommInitRank(&comm, size, (ncclUniqueId){{[127] = 'x'}}, rank) != ncclSuccess)
        return 1;
    for (int i = 0; i < 5; i++)
        ncclAllReduce(buffer, buffer, 1000, ncclFloat32, ncclSum, comm, NULL);
    ncclAllReduce(NULL, buffer, 1000, ncclFloat32, ncclSum, comm, NULL);

    ncclGroupStart();
    ncclAllGather(buffer, buffer, 100, ncclBfloat16, comm, NULL);
    ncclGroupStart();
    ncclAllGather(buffer, buffer, 50, ncclFloat64, comm, NULL);
    ncclGroupEnd();
    ncclGroupEnd();

    ncclGroupStart();
    ncclSend(buffer, 30, ncclInt8, (rank + 1) % size, comm, NULL);
    ncclRecv(buffer, 30, ncclInt8, (rank + size - 1) % size, comm, NULL);
    ncclGroupEnd();
    return ncclCommDestroy(comm);
}
