#include "tools/bench/staged.h"

#ifdef HAVE_CUDA
#include "tools/bench/gpu_floats.h"
#include "tools/bench/gpu_peer.h"
#endif

staging staging_of(contest what)
{
    return what.arithmetic == IN_FLOAT ? AS_FLOATS : what.placement == PAGEABLE ? IN_PAGEABLE_MEMORY : AS_IT_IS;
}

staged new_staged_input(const peer *by, staging how, int64_t count)
{
    staged s = {by, .how = how};
    if (how == AS_FLOATS)
        s.timed = by->allocate(count / 2 + 1);
    if (how == IN_PAGEABLE_MEMORY)
        s.timed = host_peer.allocate(count);
#ifdef HAVE_CUDA
    if (how == IN_PINNED_MEMORY)
        CHECK(cudaMallocHost((void **)&s.timed, (size_t)count * sizeof(double)));
#endif
    return s;
}

staged new_staged(const peer *by, staging how, int64_t count)
{
    staged s = new_staged_input(by, how, count);
    s.checked = by->allocate(count);
    s.timed = how == AS_IT_IS ? s.checked : s.timed;
    return s;
}

void release_staged(staged s)
{
    if (s.checked)
        s.peer->release(s.checked);
    if (s.how == AS_FLOATS)
        s.peer->release(s.timed);
    if (s.how == IN_PAGEABLE_MEMORY)
        host_peer.release(s.timed);
#ifdef HAVE_CUDA
    if (s.how == IN_PINNED_MEMORY)
        CHECK(cudaFreeHost(s.timed));
#endif
}

void stage(staged s, const double *from, int64_t count)
{
    if (s.how != AS_FLOATS)
        s.peer->copy(s.timed, from, count);
#ifdef HAVE_CUDA
    else
        launch_narrowing((float *)s.timed, from, count);
#endif
}

void unstage(staged s, int64_t count)
{
    if (s.how != AS_IT_IS && s.how != AS_FLOATS)
        s.peer->copy(s.checked, s.timed, count);
#ifdef HAVE_CUDA
    if (s.how == AS_FLOATS)
        launch_widening(s.checked, (const float *)s.timed, count);
#endif
}
