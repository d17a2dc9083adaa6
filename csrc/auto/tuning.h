/* All the constants that trade one cost against another. None of them bears on what a certificate
 * proves. */
#ifndef PASSCODE_AUTO_TUNING_H
#define PASSCODE_AUTO_TUNING_H

#include "columns/methods.h"
#include "dual/methods.h"
#include "model/tuning.h"
#include "primal/methods.h"

typedef struct {
    double least_values, memory_share, unchecked_bytes;
} ThreadTuning;

typedef struct {
    double step_wait, row_overhead;
    double cornered_steepness, epochs_per_digit, least_condition, proximal_gain;
    double first_budget_share, least_review, most_review;
    double newton_margin, least_racers, steady_ratio, raw_ratio, least_reach, class_raw_ratio,
        cg_grace_epochs, wide_grace_epochs, wide_budget_share, wide_margin;
    double rescue_ratio, rescue_share;
} ChoiceTuning;

typedef struct {
    double crowded_share, parallel_sweeps;
} LocalTuning;

typedef struct {
    double spare_bytes, memory_share;
    double factor_memory_share, factor_work, free_factor_work, lone_digits;
    double least_swept, sweep_passes, restart_passes;
} GroupTuning;

typedef struct {
    RuntimeTuning runtime;
    ModelTuning model;
    DualTuning dual;
    PrimalTuning primal;
    WorkingTuning working;
    ThreadTuning threads;
    ChoiceTuning choice;
    LocalTuning local;
    GroupTuning groups;
    SharedSweepTuning sweeps;
} Tuning;

typedef struct {
    const char *name;
    double value;
    const char *meaning;
} Constant;

/* The kth row of tuning.def, or NULL past its end. */
const Constant *constant_numbered(size_t k);

/* From a value for each row, or from the table's own if that is NULL. */
Tuning tuning_from(const double *values);

#endif
