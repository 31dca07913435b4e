#include "page_marks.h"

void page_add_gap(struct cause_slice *slices, size_t count, int64_t origin, const struct gap *gap)
{
    int64_t start = gap->stretch.start - origin;
    ARRAY_EACH (piece, &gap->pieces)
        for (int64_t end = start + (piece->end - piece->start); start < end;) {
            struct cause_slice *slice = &slices[min64(
                (int64_t)count - 1, (start - slices->start_ns) / slices->duration_ns)];
            int64_t until = slice == &slices[count - 1]
                                ? end
                                : min64(end, slice->start_ns + slice->duration_ns);
            slice->causes[piece->cause] += until - start;
            start = until;
        }
}

struct cause_slice *page_add_slices(const struct timeline *timeline, size_t count,
                                    struct result *result)
{
    int64_t start = timeline->window.list.items[0].start,
            end = ARRAY_LAST(&timeline->window.list)->end;
    int64_t width = (end - start) / (int64_t)count + 1;
    for (int64_t i = 0; i < (int64_t)count; i++)
        *ARRAY_PUSH(&result->slices) =
            (struct cause_slice){(int64_t)result->devices.count - 1,
                                 start - timeline->trace->facts.origin + i * width,
                                 width,
                                 {0}};
    return ARRAY_LAST(&result->slices) - (count - 1);
}

void page_mark_steps(const struct timeline *timeline, const struct iterations *iterations,
                     struct result *result)
{
    const int64_t *starts = iterations->starts.items, origin = timeline->trace->facts.origin,
                  count = (int64_t)iterations->count,
                  stride = (int64_t)iterations_stride(iterations);
    for (int64_t first = 0; first < count; first += stride) {
        int64_t end = min64(count, first + stride);
        struct step_mark mark = {(int64_t)result->devices.count - 1,
                                 starts[first] - origin,
                                 starts[end] - starts[first],
                                 first + 1,
                                 end - first,
                                 .slowest_ns = -1};
        for (int64_t step = first; step < end; step++) {
            int64_t length = intervals_overlap(&timeline->window, starts[step], starts[step + 1]);
            mark.total_ns += length;
            if (length > mark.slowest_ns) {
                mark.slowest = step + 1;
                mark.slowest_start_ns = starts[step] - origin;
                mark.slowest_ns = length;
            }
        }
        *ARRAY_PUSH(&result->steps) = mark;
    }
}
