// The water all round: one quad on the far plane, so it follows the eye and lies behind everything.

varying vec3 ray;

#ifdef VERTEX
attribute vec2 corner;

void main() {
    vec2 slope = corner * 0.5 * screen.xy / screen.z;
    ray = eye_forward + eye_right * slope.x + eye_up * slope.y;
    gl_Position = vec4(corner, 1.0, 1.0);
}
#else
void main() {
    vec3 direction = normalize(ray);
    gl_FragColor = vec4(water(direction) + daylight(direction) + dither(), 1.0);
}
#endif
