#define BOUNCES 4
#define FAR 1e20f

typedef struct {
    float4 shape; // centre and radius
    float4 paint; // colour and reflectivity
} Sphere;

typedef struct {
    float3 origin, direction;
} Ray;

typedef struct {
    float t;
    int sphere;
} Hit;

float intersect(const Ray* ray, global const Sphere* sphere)
{
    float3 to_centre = sphere->shape.xyz - ray->origin;
    float along = dot(to_centre, ray->direction);
    float squared = along * along - dot(to_centre, to_centre) + sphere->shape.w * sphere->shape.w;
    if (squared < 0.0f)
        return FAR;
    float t = along - sqrt(squared);
    return t > 1e-2f ? t : FAR;
}

Hit nearest(const Ray* ray, global const Sphere* spheres, int count)
{
    Hit hit = {FAR, -1};
    for (int i = 0; i < count; i++) {
        float t = intersect(ray, &spheres[i]);
        if (t < hit.t) {
            hit.t = t;
            hit.sphere = i;
        }
    }
    return hit;
}

bool is_blocked(const Ray* ray, global const Sphere* spheres, int count)
{
    for (int i = 0; i < count; i++)
        if (intersect(ray, &spheres[i]) < FAR)
            return true;
    return false;
}

kernel void trace(global float4* image, global const Sphere* spheres, int count, int size)
{
    int x = get_global_id(0), y = get_global_id(1);
    const float3 light = (float3)(0.48f, 0.64f, -0.6f);
    Ray ray = {(float3)(0.0f), normalize((float3)((float)x / size - 0.5f, (float)y / size - 0.5f, 1.0f))};
    float3 colour = 0.0f;
    float weight = 1.0f;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        Hit hit = nearest(&ray, spheres, count);
        if (hit.sphere < 0) {
            colour += weight * mix((float3)(1.0f), (float3)(0.4f, 0.6f, 1.0f), fabs(ray.direction.y));
            break;
        }
        Sphere sphere = spheres[hit.sphere];
        float3 point = ray.origin + hit.t * ray.direction;
        float3 normal = normalize(point - sphere.shape.xyz);
        Ray shadow = {point, light};
        float diffuse = fmax(dot(normal, light), 0.0f);
        if (diffuse > 0.0f && is_blocked(&shadow, spheres, count))
            diffuse = 0.0f;
        colour += weight * (1.0f - sphere.paint.w) * (0.1f + diffuse) * sphere.paint.xyz;
        weight *= sphere.paint.w;
        ray.origin = point;
        ray.direction -= 2.0f * dot(ray.direction, normal) * normal;
    }
    image[y * size + x] = (float4)(colour, 1.0f);
}
