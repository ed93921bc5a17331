/* One of WORLD_SIZE ranks, at most four, as torchrun starts them. Its communicator numbers them in reverse.
 */
#include <stdlib.h>

#include "prototypes.h"

int main(void)
{
    const char *ranks = getenv("WORLD_SIZE"), *own = getenv("RANK");
    int size = ranks ? atoi(ranks) : 1, rank = size - 1 - (own ? atoi(own) : 0);
    static char buffer[1];
    ncclComm_t comm;
    if (size < 1 || size > 4 ||
        ncclCommInitRank(&comm, size, (ncclUniqueId){{[127] = 'x'}}, rank) != ncclSuccess)
        return 1;
    /* PyTorch ends a group in this way to estimate its time. */
    ncclGroupStart();
    ncclGroupSimulateEnd(buffer);

    for (int i = 0; i < 5; i++)
        ncclAllReduce(buffer, buffer, 1000, ncclFloat32, ncclSum, comm, NULL);
    ncclAllReduce(NULL, buffer, 1000, ncclFloat32, ncclSum, comm, NULL);

    static const size_t counts[] = {1, 2, 3, 4}, others[] = {9, 9, 9, 9};
    ncclReduceScatter(buffer, buffer, 10, ncclInt32, ncclSum, comm, NULL);
    ncclBroadcast(buffer, buffer, 7, ncclInt64, 0, comm, NULL);
    ncclScatter(buffer, buffer, 8, ncclUint8, 0, comm, NULL);
    ncclAllToAllv(buffer, counts, others, buffer, others, others, ncclFloat16, comm, NULL);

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
