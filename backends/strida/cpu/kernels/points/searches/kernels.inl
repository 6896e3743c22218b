#include <strida/cpu/kernels/points/searches/probe.inl>

#include <strida/cpu/kernels/points/searches/farthest.inl>
#include <strida/cpu/kernels/points/searches/neighbours.inl>
