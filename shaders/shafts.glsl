// Shafts of light, into a small picture. Their pattern is fixed in the world and the same all along a
// ray of sunlight. Each line of sight samples it three times in each of four bands of distance.

varying vec3 ray;

#ifdef VERTEX
attribute vec2 corner;

void main() {
    ray = ray_through(corner);
    gl_Position = vec4(corner, 0.0, 1.0);
}
#else
// Red and green are two patterns, between which the shafts waver.
uniform sampler2D pattern;

vec4 brightness(vec3 direction, vec4 ranges) {
    vec2 start = 0.25 * caustic_phase.xy;
    vec2 way = along_sun(direction) * (0.25 / CAUSTIC_TILE);
    vec2 blend = 0.5 + vec2(0.22, -0.22) * sin(surface.y);
    vec4 levels = vec4(
        dot(blend, texture2D(pattern, start + way * ranges.x).rg),
        dot(blend, texture2D(pattern, start + way * ranges.y).rg),
        dot(blend, texture2D(pattern, start + way * ranges.z).rg),
        dot(blend, texture2D(pattern, start + way * ranges.w).rg));
    vec4 in_water = surface.x > 0.0 ? clamp(0.3 * (surface.x - ranges * direction.y), 0.0, 1.0) : vec4(1.0);
    return smoothstep(0.55, 0.82, levels) * in_water;
}

void main() {
    vec3 direction = normalize(ray);
    vec4 sum = brightness(direction, 1.12 * BAND_STARTS) + brightness(direction, 1.41 * BAND_STARTS) + brightness(direction, 1.78 * BAND_STARTS);
    // Water scatters light forward, so shafts are faint from above. Seen end on they would be blotches.
    float strength = smoothstep(-0.45, 0.45, direction.y) * (1.0 - 0.8 * smoothstep(0.25, 0.85, dot(direction, SUN)));
    gl_FragColor = sum * vec4(0.3, 0.45, 0.55, 0.5) * strength;
}
#endif
