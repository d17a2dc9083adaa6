/* The constants of the Newton method. auto/tuning.def has their values and meanings. */
#ifndef PASSCODE_PRIMAL_TUNING_H
#define PASSCODE_PRIMAL_TUNING_H

#include "model/tuning.h"

typedef struct {
    double row, scattered_product, reduced_product, tiled_product;
    double factored_passes, factored_passes_per_digit, cornered_passes;
    double sparse_class, class_row, spare_per_dual, dearest_whole_factor;
    double refreshes, sparse_refreshes;
    double cg_passes_per_digit, cornered_cg_passes_per_digit;
    double always_narrow, dearest_factor, dearest_cornered_factor;
    double spare_bytes, spare_share;
} CostTuning;

typedef struct {
    double spare_bytes, memory_share, usual_steps, step_passes, tiled_share;
    double wall_share, least_share, most_steps, most_idle_steps;
} InteriorTuning;

typedef struct {
    double stride_ratio, least_rows, rows_per_weight, least_gap, most_steps, error_factor;
} SampleTuning;

typedef struct {
    double factor, least, mismatch_share, tight_share;
} SmoothingTuning;

typedef struct {
    double most_trials, undershoot, overshoot, backtrack, whole_step_slope;
} SearchTuning;

typedef struct {
    double least_rows, least_rows_per_weight, ample_rows_per_weight, most_rows_per_weight;
    double passes, sparse_passes, growth, rare_ratio;
    double good_fall, step_credit, cornered_step_credit;
} FactorTuning;

typedef struct {
    double gain_share, residual_share, gap_share;
} CgTuning;

typedef struct {
    double passes, solve_share;
} HeavyTuning;

typedef struct {
    double longest_margin, rare_damping, exact_share, coarsest, finest;
} UnpenalisedTuning;

typedef struct {
    InteriorTuning interior;
    CostTuning cost;
    SampleTuning sample;
    SmoothingTuning smoothing;
    SearchTuning search;
    FactorTuning factor;
    CgTuning cg;
    HeavyTuning heavy;
    RepairTuning repair;
    UnpenalisedTuning unpenalised;
    double most_idle_steps, grace_epochs, intercept_ridge, uncertified_epochs;
} PrimalTuning;

#endif
