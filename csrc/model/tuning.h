/* The constants that describe a problem. auto/tuning.def has their values and meanings. */
#ifndef PASSCODE_MODEL_TUNING_H
#define PASSCODE_MODEL_TUNING_H

#include <stdbool.h>

typedef struct {
    double tall_ratio, intercept_share, corner_softness, one_class_miss;
} ModelTuning;

typedef struct {
    double most_rounds, gap_share;
} RepairTuning;

static inline bool is_tall(double rows, double weights, const ModelTuning *tuning) {
    return rows > tuning->tall_ratio * weights;
}

#endif
