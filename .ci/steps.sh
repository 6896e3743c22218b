# Shared by .ci/run and .ci/full; source it from bash.

source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"
cd "$root"
export STRIDA_WERROR=ON OMP_WAIT_POLICY=passive
mkdir -p build
: >build/failed

# Prints a step's times and then its output, in one piece. A failure does not stop the later steps.
step() {
  local log=build/step-$BASHPID.log TIMEFORMAT='%0R s, CPU %0U + %0S s' times
  times=$({ time "$@" >"$log" 2>&1 || echo "FAILED: $*" | tee -a build/failed >>"$log"; } 2>&1)
  flock build cat - "$log" <<<"== $* ($times, ended at $((SECONDS / 60)) min)"
}

# queue JOB... runs two at a time, so that downloads and single-threaded steps leave no core idle.
# List the longest first.
queue() {
  for job in "$@"; do
    # wait -n also returns for a job that ended earlier, so count again.
    until (($(jobs -pr | wc -l) < 2)); do wait -n; done
    $job &
  done
  wait
}

finish() {
  echo "== in all, $((SECONDS / 60)) min $((SECONDS % 60)) s"
  cat build/failed
  [[ ! -s build/failed ]]
}

# The builds that take g++ -O2 share one library of the CPU's kernels.
export STRIDA_CPU_LIBRARY=$root/build/kernels/libstrida_cpu_compiled.a
build_kernels() (
  unset STRIDA_CPU_LIBRARY
  configure kernels -DBUILD_TESTING=OFF -DSTRIDA_WERROR=ON && build kernels strida_cpu_compiled
)

# No device is here, so the GPU tests are compiled for one architecture each, and not all the way.
compiled_only() { env CMAKE_BUILD_TYPE=None STRIDA_SYNTAX_ONLY=ON "$@"; }

# Likewise, the wheel's CUDA extension is compiled only to PTX, quickly.
python_env() { CUDAARCHS=80-virtual CUDAFLAGS=--Ofast-compile=max scripts/python-env "$@"; }
