#include "intercept/memory/formats.h"

#include <string.h>

#include "intercept/memory/memory.h"

size_t format_pixel_size(const cl_image_format *format)
{
    static const struct {
        cl_channel_order order;
        size_t channels;
        bool has_bytes_only;
    } orders[] = {
        {CL_R, 1, false},    {CL_A, 1, false},         {CL_RG, 2, false},
        {CL_RA, 2, false},   {CL_RGBA, 4, false},      {CL_BGRA, 4, true},
        {CL_ARGB, 4, true},  {CL_ABGR, 4, true},       {CL_Rx, 2, false},
        {CL_RGx, 3, false},  {CL_INTENSITY, 1, false}, {CL_DEPTH, 1, false},
        {CL_sRGB, 3, true},  {CL_LUMINANCE, 1, false}, {CL_sRGBx, 4, true},
        {CL_sRGBA, 4, true}, {CL_sBGRA, 4, true},
    };
    static const struct {
        cl_channel_type type;
        size_t size;
    } types[] = {
        {CL_SNORM_INT8, 1},     {CL_UNORM_INT8, 1},  {CL_SIGNED_INT8, 1},  {CL_UNSIGNED_INT8, 1},
        {CL_SNORM_INT16, 2},    {CL_UNORM_INT16, 2}, {CL_SIGNED_INT16, 2}, {CL_UNSIGNED_INT16, 2},
        {CL_UNSIGNED_INT32, 4}, {CL_HALF_FLOAT, 2},  {CL_SIGNED_INT32, 4}, {CL_FLOAT, 4},
    };
    cl_channel_order order = format->image_channel_order;
    cl_channel_type type = format->image_channel_data_type;

    if (order == CL_RGB || order == CL_RGBx)
        return type == CL_UNORM_SHORT_565 || type == CL_UNORM_SHORT_555 ? 2
               : type == CL_UNORM_INT_101010                            ? 4
                                                                        : 0;
    if (type == CL_UNORM_INT_101010_2)
        return order == CL_RGBA ? 4 : 0;
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        for (size_t j = 0; orders[i].order == order && j < COUNT_OF(types); j++)
            if (types[j].type == type)
                return orders[i].channels * types[j].size;
    return 0;
}

bool formats_contain(const struct bytes *formats, const cl_image_format *format)
{
    for (size_t at = 0; at + sizeof(*format) <= formats->size; at += sizeof(*format))
        if (memcmp(formats->data + at, format, sizeof(*format)) == 0)
            return true;
    return false;
}

static cl_int ask_site(struct format_list *list, const struct site *site)
{
    struct bytes *answer = &list->by_site[site->index];

    if (site->node->is_lost ||
        (!site->context->is_direct && !device_number(site->device, CL_DEVICE_IMAGE_SUPPORT)))
        return CL_SUCCESS;
    cl_int status = node_ask(site->node,
                             (struct message_query){.question = QUESTION_FORMATS,
                                                    .object = site->id,
                                                    .name = list->access,
                                                    .detail = list->type},
                             answer);
    const cl_image_format *formats = (const void *)answer->data;
    for (size_t i = 0; i < answer->size / sizeof(*formats); i++)
        if (format_pixel_size(&formats[i]) && !formats_contain(&list->all, &formats[i]))
            bytes_append(&list->all, &formats[i], sizeof(*formats));
    return list->all.failed ? CL_OUT_OF_HOST_MEMORY : status;
}

static void destroy(cl_context context, struct format_list *list)
{
    for (size_t i = 0; i < context->site_count; i++)
        bytes_fini(&list->by_site[i]);
    bytes_fini(&list->all);
    free(list);
}

cl_int formats_get(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                   const struct format_list **list)
{
    cl_mem_flags access =
        (flags & (MEMORY_KERNEL_FLAGS | CL_MEM_KERNEL_READ_AND_WRITE)) ?: CL_MEM_READ_WRITE;
    cl_int status = CL_SUCCESS;

    LIST_EACH (struct format_list, known, &context->formats, link) {
        *list = known;
        if (known->access == access && known->type == type)
            return CL_SUCCESS;
    }
    struct format_list *asked =
        calloc(1, sizeof(*asked) + context->site_count * sizeof(struct bytes));
    if (!asked)
        return CL_OUT_OF_HOST_MEMORY;
    asked->access = access;
    asked->type = type;
    for (size_t i = 0; status == CL_SUCCESS && i < context->site_count; i++)
        status = ask_site(asked, &context->sites[i]);
    if (status != CL_SUCCESS) {
        destroy(context, asked);
        return status;
    }
    list_append(&context->formats, &asked->link);
    *list = asked;
    return CL_SUCCESS;
}

void formats_fini(cl_context context)
{
    LIST_EACH (struct format_list, list, &context->formats, link)
        destroy(context, list);
}
