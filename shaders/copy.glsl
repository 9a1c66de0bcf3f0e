// A finished picture, over the whole viewport.

varying vec2 texel;

#ifdef VERTEX
attribute vec2 corner;

void main() {
    texel = 0.5 + 0.5 * corner;
    gl_Position = vec4(corner, 0.0, 1.0);
}
#else
uniform sampler2D picture;

void main() {
    gl_FragColor = texture2D(picture, texel);
}
#endif
