// The points and the pixel grid of bin and rasterize. Mirrored by `SceneParameters` in the gpu crate.

typedef struct {
    float span;
    float half_span;
    uint pixels;
} Axis;

typedef struct {
    long row_stride;
    long column_stride;
    Axis x;
    Axis y;
    float radius;       // of all points, if there is no array of radii
    float nearest;
    float furthest;
    uint points;
    uint clouds;
    uint unused;
} Scene;

typedef struct {
    float x, y, z, radius;
} Disc;

DEVICE float centre(Axis axis, uint i) {
    return -axis.half_span + (axis.span * (float)i + axis.half_span) / (float)axis.pixels;
}

// The inverse of centre, to within 0.01 of a pixel on the image, kept between -1 and `pixels`.
DEVICE float pixel_at(Axis axis, float position) {
    float pixel = (position + axis.half_span) * ((float)axis.pixels / axis.span) - 0.5f;
    return fmin(fmax(pixel, -1.0f), (float)axis.pixels);
}

// Returns KEPT, NON_FINITE or OUTSIDE.
DEVICE uint load_disc(const Scene *scene, __global const float *points, __global const float *radii,
                      uint index, Disc *disc) {
    points += index * scene->row_stride;
    disc->x = points[0];
    disc->y = points[scene->column_stride];
    disc->z = points[2 * scene->column_stride];
    disc->radius = radii ? radii[index] : scene->radius;
    if (!(isfinite(disc->x) && isfinite(disc->y) && isfinite(disc->z))) return NON_FINITE;
    return disc->z >= scene->nearest && disc->z <= scene->furthest ? KEPT : OUTSIDE;
}

KERNEL check_radii(__global const float *radii, uint count, __global Report *report) {
    FOR_EACH(i, count) {
        float radius = radii[i];
        if (!(radius >= 0 && isfinite(radius * radius))) report_first(&report->bad, (uint)i);
    }
}
