#include "intercept/program/signature.h"

#include <string.h>

static bool add_parameter(struct signature *signature, struct parameter parameter)
{
    if (!ARRAY_RESERVE(&signature->parameters, 1))
        return false;
    parameter.name = strdup(parameter.name);
    parameter.type_name = strdup(parameter.type_name);
    signature->parameters.items[signature->parameters.count++] = parameter;
    return parameter.name && parameter.type_name;
}

static void clear_parameters(struct signature *signature)
{
    ARRAY_EACH (parameter, &signature->parameters) {
        free(parameter->name);
        free(parameter->type_name);
    }
    ARRAY_FINI(&signature->parameters);
}

bool signatures_read(signature_array *signatures, struct reader kernels)
{
    union any_message kernel, entry;

    while (message_read_as(&kernels, MESSAGE_kernel, &kernel)) {
        if (!ARRAY_RESERVE(signatures, 1))
            return false;
        struct signature *signature = &signatures->items[signatures->count++];
        *signature = (struct signature){.name = strdup(kernel.kernel.name),
                                        .attributes = strdup(kernel.kernel.attributes),
                                        .may_print = true,
                                        .may_use_atomics = true,
                                        .limits = kernel.kernel.limits};
        if (!signature->name || !signature->attributes)
            return false;

        struct reader parameters = READER_OF(kernel.kernel.parameters);
        while (message_read_as(&parameters, MESSAGE_parameter, &entry)) {
            struct parameter_form form = entry.parameter.form;
            bool only_reads = form.kind == PARAMETER_IMAGE
                                  ? form.access == CL_KERNEL_ARG_ACCESS_READ_ONLY
                                  : form.address == CL_KERNEL_ARG_ADDRESS_CONSTANT;

            if (!add_parameter(signature,
                               (struct parameter){form, only_reads, (char *)entry.parameter.name,
                                                  (char *)entry.parameter.type_name}))
                return false;
        }
    }
    return true;
}

bool signatures_restore(signature_array *signatures, const signature_array *stored)
{
    ARRAY_EACH (signature, signatures) {
        const struct signature *known = signatures_find(stored, signature->name);

        if (!known || known->parameters.count != signature->parameters.count)
            continue;
        signature->may_print = known->may_print;
        signature->may_use_atomics = known->may_use_atomics;
        clear_parameters(signature);
        ARRAY_EACH (parameter, &known->parameters)
            if (!add_parameter(signature, *parameter))
                return false;
    }
    return true;
}

struct signature *signatures_find(const signature_array *signatures, const char *name)
{
    ARRAY_EACH (signature, signatures)
        if (strcmp(signature->name, name) == 0)
            return signature;
    return NULL;
}

void signatures_fini(signature_array *signatures)
{
    ARRAY_EACH (signature, signatures) {
        clear_parameters(signature);
        free(signature->name);
        free(signature->attributes);
    }
    ARRAY_FINI(signatures);
}
