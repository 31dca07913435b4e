#include "explain.h"

static void add_line(struct text *out, const struct trace *trace, struct loop_label label)
{
    const struct frame *frame = &trace->frames.items[label.frame];
    text_format(out, "%s:%u in %s", base_name(trace_name(trace, frame->file)), label.line,
                trace_name(trace, frame->function));
}

void explain_code_loops(const struct code_loops *loops, struct result *result)
{
    enum { MOST_FLAWED = 8 };
    static const char *const flaws[] = {
        [FLAW_UNCOUNTED] = "no kernel keeps time with its stacks, so its passes cannot be counted",
        [FLAW_FEW_PASSES] = "that is too few",
        [FLAW_OTHER_WORK] = "most of the launches between them lie outside it",
        [FLAW_IN_MODEL] = "it lies in a model's forward(), so those are layers",
        [FLAW_INNER] = "it lies inside a loop that has enough passes",
        [FLAW_EPOCHS] = "those are epochs, with a loop of batches inside"};
    size_t flawed = 0;
    for (size_t i = 0; result->explains && i < loops->all.count; i++) {
        const struct code_loop *loop = &loops->all.items[i];
        /* What a line does itself is no other loop than the line's. */
        if (stack_tree_node(&loops->tree, loop->node)->key.kind == NODE_OWN_WORK && loop->flaw)
            continue;
        if (!loop->probes.count || (loop->flaw && ++flawed > MOST_FLAWED))
            continue;
        TEXT(text);
        add_line(&text, loops->tree.trace, code_loop_label(loops, loop, loop->probes.items));
        if (code_loop_passes(loop))
            text_format(&text, " is passed %s times",
                        format_count((int64_t)code_loop_passes(loop)).text);
        else
            text_add(&text, " comes again and again");
        uint32_t outer = code_loop_unseen_outer(loops, loop);
        if (loop->flaw) {
            text_format(&text, ", but %s", flaws[loop->flaw]);
        } else if (outer) {
            text_add(&text, ". Too few stacks show the loop around it, at ");
            add_line(&text, loops->tree.trace, stack_tree_label(&loops->tree, outer));
            text_add(&text, ", so the order of kernels has a say");
        } else if (!loop->has_source) {
            text_add(&text,
                     ". The trace lacks its source's loops, so the order of kernels has a say");
        }
        result_explain(result, "steps", "%s.", text.data);
    }
    if (flawed > MOST_FLAWED)
        result_explain(result, "steps", "Other loops that were passed over: %zu.",
                       flawed - MOST_FLAWED);
    if (!loops->tree.seen.count)
        result_explain(result, "steps", "No range marks the steps, and no stack shows a loop.");
}

void explain_choice(const struct loops *loops, const struct timeline *timeline, size_t steps,
                    struct result *result)
{
    for (size_t i = 0; result->explains && i < loops->all.count; i++) {
        const struct loop *loop = &loops->all.items[i];
        if (!loop_steps(loop))
            continue;
        TEXT(text);
        text_add(&text, loop == loops->main ? "Chosen: " : "Also found: ");
        if (loop->label.range)
            text_format(&text, "the range \"%s\"",
                        range_label(&timeline->host->ranges, loop->label.range));
        else if (loop->label.frame)
            add_line(&text, timeline->trace, loop->label);
        else
            text_add(&text, loop->label.basis == STEPS_BY_OPTION
                                ? "what --step names"
                                : "a guess from the order of kernels");
        text_format(&text, ", with %s pass%s in %s", format_count((int64_t)loop_steps(loop)).text,
                    loop_steps(loop) == 1 ? "" : "es", format_time(loop_span(timeline, loop)).text);
        if (loop == loops->main && steps < loop_steps(loop))
            text_format(&text, ", less %zu at the start for being slow", loop_steps(loop) - steps);
        result_explain(result, "steps", "%s.", text.data);
    }
    if (!loops->main)
        result_explain(result, "steps", "No loop holds enough of the work to give the steps.");
}
