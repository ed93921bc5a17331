! Ten messages of 40 bytes around a ring, and three reductions of 16, through the binding that a macro names.
program ring
#if defined(F08)
    use mpi_f08
#elif defined(MODULE)
    use mpi
#endif
    implicit none
#if defined(F08)
    type(MPI_Request) :: request
#else
#if !defined(MODULE)
    include 'mpif.h'
#endif
    integer :: request
#endif
    integer :: rank, ranks, i, error
    double precision :: sent(5) = 1, received(100)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    do i = 1, 10
        call MPI_Irecv(received, 100, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, request, error)
        call MPI_Send(sent, 5, MPI_DOUBLE_PRECISION, mod(rank + 1, ranks), 1, MPI_COMM_WORLD, error)
        call MPI_Wait(request, MPI_STATUS_IGNORE, error)
    end do
    do i = 1, 3
        call MPI_Allreduce(MPI_IN_PLACE, sent, 2, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
    end do
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call MPI_Finalize(error)
end program
