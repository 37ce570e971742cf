# mpirun starts this once in each slot of each node. The runtime's image has Open MPI, but no Python or compiler.
echo "rank $OMPI_COMM_WORLD_RANK of $OMPI_COMM_WORLD_SIZE runs on $(uname -n)"
