#include "codelets/factors/determinant.h"
#include "codelets/factors/filter.h"
#include "codelets/factors/nonzero.h"
#include "codelets/factors/probe.h"
#include "codelets/factors/rank.h"

namespace
{
template <auto WORK, typename... Arguments> __global__ void in_a_team(const column_job j, Arguments... arguments)
{
    WORK(&j, arguments...);
}

template <auto WORK, typename... Arguments> void launch(const column_job *j, void *stream, Arguments... arguments)
{
    in_a_team<WORK><<<1, GPU_TEAM, 0, static_cast<cudaStream_t>(stream)>>>(*j, arguments...);
}
} // namespace

void launch_nonzero_check(const column_job *j, void *stream)
{
    launch<check_nonzero>(j, stream);
}

void launch_rank_check(const column_job *j, rank_limits limits, void *stream)
{
    launch<judge_rank>(j, stream, limits);
}

void launch_determinant(const column_job *j, determinant_kind kind, void *stream)
{
    launch<multiply_determinant>(j, stream, kind);
}

void launch_probes(const column_job *j, probing_step step, void *stream)
{
    launch<step_probes>(j, stream, step);
}

void launch_filter(const column_job *j, value_filter filter, void *stream)
{
    launch<apply_filter>(j, stream, filter);
}
