// The weights of a pixel's points.

#pragma once
#include "abi_rasterize.h"
#include "real.h"

// The normalized blend never divides by less.
#define LEAST_TOTAL 1e-4f

typedef struct {
    float radius, opacity;
    float closeness;    // 0 in the middle of a disc and 1 at its rim
    float weight;
} Layer;

DEVICE Layer layer_of(const Blending *job, GLOBAL const float *radii, GLOBAL const float *opacity, uint point,
                      float distance2) {
    Layer layer;
    layer.radius = radii ? radii[point] : job->radius;
    layer.opacity = opacity ? opacity[point] : 1;
    layer.closeness = job->has_discs ? distance2 / (layer.radius * layer.radius) : 0;
    layer.weight = (1.0f - layer.closeness) * layer.opacity;
    return layer;
}

// Whether nearer points dim those behind them.
DEVICE bool fades(const Blending *job) {
    return job->blend == BLEND_ALPHA || job->blend == BLEND_OVER;
}

DEVICE float divisor_of(float total) {
    return total > LEAST_TOTAL ? total : LEAST_TOTAL;
}
