"""The calls of ring.F90, through mpi4py."""
from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
sent, received = array("d", 5 * [1]), array("d", 100 * [0])
for _ in range(10):
    request = world.Irecv(received, MPI.ANY_SOURCE, 1)
    world.Send(sent, (world.rank + 1) % world.size, 1)
    request.Wait()
for _ in range(3):
    world.Allreduce(MPI.IN_PLACE, [sent, 2, MPI.DOUBLE])
world.Barrier()
