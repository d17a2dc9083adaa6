/* The constants of coordinate descent. auto/tuning.def has their values and meanings. */
#ifndef PASSCODE_DUAL_TUNING_H
#define PASSCODE_DUAL_TUNING_H

#include "model/tuning.h"

typedef struct {
    double run_rows, least_rows_for_runs, turn_rows, most_turns;
    double shrink_factor, long_row, cached_weights;
} OrderTuning;

typedef struct {
    double usual_interval, interval_share, small_problem, epochs_per_estimate;
    double first_aim, later_aim, rough_gap;
    double rows_per_sampled, least_sampled, most_sampled;
} EstimateTuning;

typedef struct {
    double required_share, most_serial_sweeps;
} SafeguardTuning;

typedef struct {
    double merge_overhead, values_per_merge, least_rounds, most_rounds;
    double spread_share, sigma_share;
} ReplicaTuning;

typedef struct {
    double least_values_per_part, turn_rows, columns_per_miss, most_misses;
} StripeTuning;

typedef struct {
    double sampled_rows, most_stride, heavy_part, least_part, cliff, settled;
} ProfileTuning;

typedef struct {
    ProfileTuning profile;
    double slope, ceiling, bias_ceiling, bias_level, wide_difficulty, least_weight, most_weight;
    double promising_weight, promising_values;
    double most_left, wide_most_left, least_variation, least_bias_part;
    double relaxation, lingering_share, lingering_ratio;
} ProximalTuning;

typedef struct {
    double least_epochs, memory_share, ramp, kept, values_per_weight;
} MomentumTuning;

typedef struct {
    double group_rows, least_grouped_rows, least_dealt;
    double skip_factor, most_revisits, least_stiffness, revisit_share, most_lost_share;
    double foresight, most_dips;
} AcceleratedTuning;

typedef struct {
    double sparse_rows, dense_rows, step_values, least_work;
    double batches_per_measure, memory, least_overlap, most_overlap;
    double averaged_values, averaged_share, averaged_states;
    double mean_rows, ease_rows, most_ease, corner_softness;
} BlockTuning;

typedef struct {
    OrderTuning order;
    EstimateTuning estimate;
    SafeguardTuning safeguard;
    ReplicaTuning replicas;
    StripeTuning stripes;
    ProximalTuning proximal;
    MomentumTuning momentum;
    RepairTuning repair;
    AcceleratedTuning accelerated;
    BlockTuning blocks;
} DualTuning;

#endif
