#include "runtime/trace/nvtx.h"

#ifdef HAVE_NVTX

#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static nvtxDomainHandle_t domain;

bool nvtx_open(void)
{
    if (!domain)
        domain = nvtxDomainCreateA("Tegula");
    return domain;
}

/* The call's number is no part of the name, by which profilers add ranges up. */
static void begin(const char *name, call_label call)
{
    nvtxDomainRangePushEx(domain, &(nvtxEventAttributes_t){.version = NVTX_VERSION,
                                                           .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                                           .payloadType = NVTX_PAYLOAD_TYPE_INT64,
                                                           .payload.llValue = call.number,
                                                           .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                                           .message.ascii = name});
}

void nvtx_begin_call(call_label call)
{
    begin(call.routine, call);
}

void nvtx_begin_task(const task_event *task)
{
    char name[96];
    snprintf(name, sizeof name, "%s of %s", task->codelet, task->call.routine);
    begin(name, task->call);
}

void nvtx_end(void)
{
    nvtxDomainRangePop(domain);
}

#else

bool nvtx_open(void)
{
    return false;
}

void nvtx_begin_call(call_label call)
{
    (void)call;
}

void nvtx_begin_task(const task_event *task)
{
    (void)task;
}

void nvtx_end(void)
{
}

#endif
