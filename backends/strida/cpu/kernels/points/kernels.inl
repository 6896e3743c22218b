#include <strida/cpu/kernels/points/probe.inl>

#include <strida/cpu/kernels/points/farthest.inl>
#include <strida/cpu/kernels/points/neighbours.inl>
