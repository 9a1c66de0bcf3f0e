// One point for each bubble.

// The centre and the radius, in pixels.
varying vec3 disc;
varying vec4 tint;

#ifdef VERTEX
attribute vec3 position;
attribute float radius;
attribute vec4 color;

const float LEAST_RADIUS = 0.8;
const float GREATEST_RADIUS = 120.0;

void main() {
    vec3 ray = position - eye;
    vec4 clip = view_projection * vec4(ray, 1.0);
    vec2 place = clip.xy / clip.w;
    float true_radius = radius * screen.z / clip.w;
    disc = vec3((0.5 + 0.5 * place) * screen.xy, clamp(true_radius, LEAST_RADIUS, GREATEST_RADIUS));

    // One that is drawn too large is dimmed to match.
    float cover = min(true_radius / LEAST_RADIUS, 1.0);
    tint = color / 255.0;
    tint.a *= cover * sqrt(cover) * clarity(length(ray));

    // A point vanishes whole when its centre leaves the screen. Held at the edge, its square still
    // covers all of the disc that shows.
    vec2 edge = 1.0 - 0.5 / screen.xy;
    gl_Position = vec4(clamp(place, -edge, edge), clip.w > 0.0 ? clip.z / clip.w : 2.0, 1.0);
    gl_PointSize = 2.0 * disc.z + 1.0;
}
#else
void main() {
    vec2 offset = (gl_FragCoord.xy - disc.xy) / disc.z;
    float squared = dot(offset, offset);
    float inside = clamp((1.0 - sqrt(squared)) * disc.z + 0.5, 0.0, 1.0);

    // Close up it is a shell with a glint; from afar, a dot.
    vec2 from_glint = offset - vec2(-0.32, 0.4);
    float glint = max(1.0 - 13.0 * dot(from_glint, from_glint), 0.0);
    float shell = min(0.26 + 0.68 * squared * squared + 1.3 * glint, 1.0);
    float alpha = tint.a * inside * mix(0.85, shell, smoothstep(1.0, 3.0, disc.z));
    gl_FragColor = vec4(tint.rgb * alpha, alpha);
}
#endif
