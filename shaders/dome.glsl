// The water all round: one quad on the far plane, so it follows the eye and lies behind everything.
// With SURFACE or GLITTER it also has that overhead.

varying vec3 ray;

#ifdef VERTEX
attribute vec2 corner;

void main() {
    ray = ray_through(corner);
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
// The cosine of the angle from overhead within which the sky shows: Snell's window.
const float WINDOW = 0.661;

// The surface from below, in front of the open water: the sky overhead, and a mirror beyond.
vec3 with_surface(vec3 open_water, vec3 direction) {
    float range = surface.x / direction.y;
    // Each frequency is a multiple of 2 pi / 16, so the waves repeat with the caustics' pattern.
    vec2 place = along_sun(direction * range) / CAUSTIC_TILE + caustic_phase.xy;
    vec2 swell = sin(place.yx * vec2(5.4978, 4.3197) + 1.4 * sin(place * 2.7489 - surface.y) + surface.y);
    vec2 chop = sin((place + vec2(place.y, -place.x)) * 13.3518 + 2.2 * swell.yx - 2.0 * surface.y);
    vec2 ripples = sin(place.yx * 36.1283 + 2.0 * chop + 3.0 * surface.y);
    vec2 slope = 0.06 * swell + 0.045 * chop / (1.0 + range * range / 6000.0) + 0.03 * ripples / (1.0 + range * range / 900.0);
    vec3 normal = normalize(vec3(slope.x, 1.0, slope.y));
    float facing = dot(direction, normal);

    float sunward = max(dot(normalize(direction + 0.5 * vec3(slope.x, 0.0, slope.y)), SUN), 0.0);
    vec3 sky = vec3(0.68, 0.98, 1.08) * (0.5 + 0.6 * facing) + vec3(1.0, 0.9, 0.7) * (0.3 * pow(sunward, 12.0) + 2.5 * pow(sunward, 200.0));
    // The mirror shows the deep where a wave leans away, and the lit shallows where it leans near.
    vec3 mirror = mix(water(reflect(direction, normal)), 1.15 * open_water, 0.3 + 0.7 * smoothstep(-0.13, 0.11, facing - direction.y));
    vec3 color = mix(mirror, daylight * sky, smoothstep(WINDOW - 0.025, WINDOW + 0.025, facing));
    float clear = sqrt(clarity(SURFACE_HAZE * range));
    return mix(open_water, color, vec3(clear * (0.5 + 0.5 * clear), clear, clear));
}

// Water that has no surface still glitters overhead.
vec3 glitter(vec3 direction) {
    float level = caustic(direction.xz / (abs(direction.y) + 0.05) * 0.9 + caustic_phase.xy * 0.25);
    return vec3(0.28, 0.52, 0.54) * level * smoothstep(LOWEST_GLITTER, 0.95, direction.y);
}

void main() {
    vec3 direction = normalize(ray);
    vec3 color = water(direction);
#ifdef GLITTER
    color += glitter(direction);
#endif
#ifdef SURFACE
    if (direction.y * VISIBILITY > SURFACE_HAZE * surface.x) color = with_surface(color, direction);
#endif
    gl_FragColor = finished(color + shafts(VISIBILITY));
}
#endif
