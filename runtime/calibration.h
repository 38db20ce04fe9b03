/* StarPU measures the buses when it first meets a machine, and keeps the result in a folder. */
#ifndef RUNTIME_CALIBRATION_H
#define RUNTIME_CALIBRATION_H

#include "tegula.h"

/* Chooses the folder, keeps other processes out of it, and sees to it that starting StarPU resets no GPU. */
tg_status calibration_begin(const char *routine);
void calibration_end(void);

#endif
