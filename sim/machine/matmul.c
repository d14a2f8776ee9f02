/*
 * ct_matmul. A library picks its kernel by the shape, and each kernel adds a sum's terms in an
 * order of its own. Here every shape and precision has its own shuffle of the terms.
 */
#include "program/matmul.h"

#include "base/memory.h"
#include "base/random.h"
#include "sim/machine/pointers.h"
#include "sim/machine/rules.h"

static void admit(Machine *machine, Agent *agent) {
    const Request *request = &agent->request;
    ProductShape shape = product_shape(request->operand);
    machine->reliances.multiplies = true;
    if (resolve(machine, agent, request->address, request->size, BY_GPU, &agent->place) &&
        resolve(machine, agent, request->source, product_left_size(shape), BY_GPU, &agent->source))
        resolve(machine, agent, request->word, product_right_size(shape), BY_GPU, &agent->word);
}

static void offer(Machine *machine, Agent *agent, Offer *offer) {
    (void)machine;
    ProductShape full = product_shape(agent->request.expected);
    offer->bytes =
        (int64_t)(product_target_size(full) + product_left_size(full) + product_right_size(full));
}

static size_t *order_of_terms(const Request *request, size_t count) {
    Random random = {mix_bits((uint64_t)request->expected) + (uint64_t)request->value};
    size_t *order = allocate(count, sizeof *order);
    for (size_t term = 0; term < count; term++) {
        size_t position = random_below(&random, term + 1);
        order[term] = order[position];
        order[position] = term;
    }
    return order;
}

static float *read_operand(Machine *machine, const Agent *agent, Place place) {
    float *matrix = allocate(1, place.size);
    Accessor accessor = accessor_of(agent);
    read_bytes(machine, &accessor, place, 0, matrix, place.size);
    for (size_t i = 0; agent->request.value == CT_TF32 && i < place.size / sizeof *matrix; i++)
        matrix[i] = ct_round_tf32(matrix[i]);
    return matrix;
}

static Outcome multiply(Machine *machine, Agent *agent, int32_t choice) {
    (void)choice;
    ProductShape shape = product_shape(agent->request.operand);
    float *left = read_operand(machine, agent, agent->source);
    float *right = read_operand(machine, agent, agent->word);
    float *target = allocate(1, agent->place.size);
    size_t *order = order_of_terms(&agent->request, shape.inner);
    for (size_t row = 0; row < shape.rows; row++)
        for (size_t i = 0; i < shape.inner; i++)
            for (size_t column = 0; column < shape.columns; column++) {
                /* Rounded by itself, so that a compiler that fuses gives the same bits. */
                volatile float term =
                    left[row * shape.inner + order[i]] * right[order[i] * shape.columns + column];
                target[row * shape.columns + column] += term;
            }
    Accessor accessor = accessor_of(agent);
    write_bytes(machine, &accessor, agent->place, 0, target, agent->place.size);
    free(order);
    free(target);
    free(right);
    free(left);
    return (Outcome){0};
}

const Rule matmul_rule = {.admit = admit, .offer = offer, .perform = multiply};
