// Flat drawing, with premultiplied alpha: a colour with no alpha is added.

varying vec2 texel;
varying vec4 tint;

#ifdef VERTEX
attribute vec2 position;
attribute vec2 uv;
attribute vec4 color;

void main() {
    gl_Position = vec4(position, 0.0, 1.0);
    texel = uv;
    tint = color;
}
#else
uniform sampler2D image;

void main() {
    // Left of the image there is a plain stroke, whose edges soften toward v = -1 and 1.
    vec4 ink = texture2D(image, texel);
    gl_FragColor = tint * (texel.x < -0.5 ? vec4(min(1.6 - 1.6 * abs(texel.y), 1.0)) : ink);
}
#endif
