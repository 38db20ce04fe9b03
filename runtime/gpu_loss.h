/* An error of CUDA that belongs to no call, after which no task can trust its input. It lasts until the workers stop.
 */
#ifndef RUNTIME_GPU_LOSS_H
#define RUNTIME_GPU_LOSS_H

/* reason must be a static string, or NULL to forget the last. */
void gpu_note_loss(const char *reason);
const char *gpu_loss(void);

#endif
