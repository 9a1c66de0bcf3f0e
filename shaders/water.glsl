// What every shader of the scene shares. Positions are relative to the eye, in world axes.

uniform mat4 view_projection;
uniform vec3 eye;
uniform vec3 eye_right;
uniform vec3 eye_up;
uniform vec3 eye_forward;
// Width and height in pixels, and the pixels that one metre covers at a distance of one metre.
uniform vec3 screen;
// Fog, caustics and specular: 1 where the layer is shown.
uniform vec3 shown;
// Where the eye is in the caustics' pattern, and how far the animation is to its next frame.
uniform vec3 caustic_phase;
// Shadows, shafts and the tone curve: 1 where the layer is shown.
uniform vec3 lighting;
// The surface's height above the eye, or 0 if there is none, and the waves' phase.
uniform vec3 surface;
// The colour of the daylight at the eye's depth, and the share of it that a metre of water takes.
uniform vec3 daylight;
uniform vec3 absorption;
// The middle of the shadow map, as `along_sun` gives it, and one over the map's side.
uniform vec3 shadow_frame;

// VISIBILITY and CAUSTIC_TILE are in metres. They and SUN come from the program.

// The line of sight through a place in the picture, from -1 to 1 each way.
vec3 ray_through(vec2 place) {
    vec2 slope = place * 0.5 * screen.xy / screen.z;
    return eye_forward + eye_right * slope.x + eye_up * slope.y;
}

// Where the sunlight that passes through a point crosses the eye's height.
vec2 along_sun(vec3 point) {
    return point.xz - SUN.xz * (point.y / SUN.y);
}

// The colour of the daylight at a height above the eye.
vec3 daylight_at(float height) {
    return min(daylight * exp(min(absorption * height, 8.0)), 1.0);
}

// The share of a thing's own light that reaches the eye. It is exactly 0 from VISIBILITY on.
float clarity(float range) {
    float near = exp(-range * (2.3 / VISIBILITY));
    return mix(1.0, near * (1.0 - smoothstep(0.3 * VISIBILITY, VISIBILITY, range)), shown.x);
}

// The colour of endless water. The dome shows it and fog tends to it, so they meet with no seam.
vec3 water(vec3 direction) {
    float height = direction.y;
    vec3 color = mix(vec3(0.008, 0.075, 0.15), vec3(0.03, 0.29, 0.43), smoothstep(-0.85, 0.12, height));
    float sunward = max(dot(direction, SUN), 0.0);
    float glow = max(height, 0.0) * (0.7 + 0.6 * sunward);
    // A software driver is slow at pow.
    float squared = sunward * sunward;
    float halo = (squared * squared) * (squared * squared);
    return daylight * (color + vec3(0.13, 0.37, 0.4) * glow + vec3(0.3, 0.25, 0.18) * halo);
}

// A depth in metres as the distance map holds it: from 0 to 1, and finest near the eye.
float to_distance_map(float depth) {
    return depth / (depth + 16.0);
}

#ifdef FRAGMENT
// Red is one frame of the animation, and green the next.
uniform sampler2D caustic_map;

float caustic(vec2 place) {
    vec2 frames = texture2D(caustic_map, place).rg;
    float level = mix(frames.r, frames.g, caustic_phase.z);
    return level * level;
}

// Each channel is the light of the shafts in one band of distance. The bands start at BAND_STARTS.
uniform sampler2D shaft_map;
const vec4 BAND_STARTS = vec4(5.0, 10.0, 20.0, 40.0);

// The light of the shafts between the eye and a surface that is this far away.
vec3 shafts(float range) {
    if (lighting.y < 0.5) return vec3(0.0);
    vec4 bands = texture2D(shaft_map, gl_FragCoord.xy / screen.xy);
    return daylight * vec3(0.085, 0.15, 0.145) * dot(bands, clamp(range / BAND_STARTS - 1.0, 0.0, 1.0));
}

// The colour to write. The tone curve leaves all under 0.7 as it is, and bends the rest to stay under 1.
// Dither breaks up the bands that a slow gradient makes in eight bits.
vec4 finished(vec3 color) {
    vec3 over = max(color - 0.7, 0.0);
    float dither = (fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698))) - 0.5) / 255.0;
    return vec4(color - lighting.z * over * over / (over + 0.3) + dither, 1.0);
}
#endif
