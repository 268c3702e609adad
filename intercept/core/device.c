#include "intercept/core/device.h"

#include <string.h>

static void destroy(struct handle *handle)
{
    cl_device_id device = (cl_device_id)handle;

    if (device->parent)
        node_send(device->node, MESSAGE_OF(release, .id = device->id));
    handle_drop(device->parent);
    for (size_t i = 0; i < PROPERTY_COUNT; i++)
        bytes_fini(&device->properties[i]);
    handle_free(handle);
}

const struct handle_type device_type = {destroy, CL_INVALID_DEVICE};

cl_device_id device_create(struct node *node, const struct message_device *description,
                           cl_device_id parent)
{
    cl_device_id device = handle_create(&device_type, sizeof(*device));
    struct reader reader = READER_OF(description->properties);
    union any_message entry;

    if (!device)
        return NULL;
    device->node = node;
    device->id = description->id;
    device->driver = parent ? parent->driver : description->driver;
    device->parent = parent ? handle_hold(parent) : NULL;
    device->mirrors_svm = description->mirrors_svm;
    while (message_read_as(&reader, MESSAGE_property, &entry))
        if (entry.property.name - FIRST_PROPERTY < PROPERTY_COUNT)
            bytes_append(&device->properties[entry.property.name - FIRST_PROPERTY],
                         entry.property.value.items, entry.property.value.count);
    device_hide_features(device);
    for (size_t i = 0; i < PROPERTY_COUNT; i++) {
        if (device->properties[i].failed) {
            handle_drop(device);
            return NULL;
        }
    }

    const struct bytes *sizes = device_property(device, CL_DEVICE_MAX_WORK_ITEM_SIZES);
    if (sizes)
        memcpy(device->max_item_sizes, sizes->data,
               MIN(sizes->size, sizeof(device->max_item_sizes)));
    device->type = device_number(device, CL_DEVICE_TYPE);
    device->max_group_size = device_number(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    device->base_alignment = MAX(device_number(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
    device->local_memory = device_number(device, CL_DEVICE_LOCAL_MEM_SIZE);
    return device;
}

bool device_matches(cl_device_id device, const struct message_device *description)
{
    const struct bytes *name = device_property(device, CL_DEVICE_NAME);
    struct reader reader = READER_OF(description->properties);
    union any_message entry;

    while (name && description->id == device->id &&
           message_read_as(&reader, MESSAGE_property, &entry))
        if (entry.property.name == CL_DEVICE_NAME)
            return entry.property.value.count == name->size &&
                   memcmp(entry.property.value.items, name->data, name->size) == 0;
    return false;
}

bool devices_contain(const device_array *devices, cl_device_id device)
{
    ARRAY_EACH (member, devices)
        if (*member == device)
            return true;
    return false;
}

const struct bytes *device_property(cl_device_id device, cl_device_info name)
{
    size_t index = name - FIRST_PROPERTY;

    return index < PROPERTY_COUNT && device->properties[index].data ? &device->properties[index]
                                                                    : NULL;
}

cl_ulong device_number(cl_device_id device, cl_device_info name)
{
    const struct bytes *value = device_property(device, name);

    if (value && value->size == sizeof(cl_uint))
        return *(const cl_uint *)value->data;
    return value && value->size == sizeof(cl_ulong) ? *(const cl_ulong *)value->data : 0;
}

const char *device_text(cl_device_id device, cl_device_info name)
{
    const struct bytes *value = device_property(device, name);

    return value ? value->data : "";
}
