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

// VISIBILITY and CAUSTIC_TILE are in metres. They and SUN come from the program.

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
    return color + vec3(0.13, 0.37, 0.4) * glow + vec3(0.3, 0.25, 0.18) * pow(sunward, 8.0);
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

// Shafts of light and the glitter of the surface, which only the upper half of the water has.
vec3 daylight(vec3 direction) {
    float height = max(direction.y, 0.0);
    vec3 across = direction - SUN * dot(direction, SUN);
    vec2 bearing = across.xz / (length(across.xz) + 0.02);
    float shafts = 0.5 * (caustic(bearing * 0.55) + caustic(bearing.yx * 0.9 + 0.3));
    shafts *= 1.7 * smoothstep(0.0, 0.45, height) * (1.0 - height);
    float glitter = caustic(direction.xz / (height + 0.05) * 0.9 + caustic_phase.xy * 0.25);
    return vec3(0.14, 0.26, 0.27) * (shafts + 2.0 * glitter * smoothstep(0.3, 0.95, height));
}

// Breaks up the bands that a slow gradient makes in eight bits.
float dither() {
    return (fract(dot(gl_FragCoord.xy, vec2(0.7549, 0.5698))) - 0.5) / 255.0;
}
#endif
