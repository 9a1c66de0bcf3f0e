// Hulls, torpedoes, targets and the ground: texture, caustics, specular and fog in one pass.
// Specular is SPHERE_MAPPED, PER_VERTEX, or with neither, left out.
// TERRAIN has rock on its steep sides.
// With DISTANCE it draws only how far each surface is, for bubbles to fade against.

varying vec3 ray;
varying vec3 tint;
varying vec2 texel;
varying vec2 caustic_place;
// The light from all round, and from the sun.
varying vec2 light;
#ifdef SPHERE_MAPPED
varying vec3 eye_normal;
#endif
#ifdef PER_VERTEX
varying float highlight;
#endif
#ifdef TERRAIN
varying vec3 rock_place;
varying vec3 rock_facing;
#endif

#ifdef VERTEX
attribute vec3 position;
attribute vec3 normal;
attribute vec2 uv;
attribute vec3 color;
attribute vec3 origin;
attribute vec3 forward;
attribute vec3 up;
attribute vec3 scale;

void main() {
    mat3 axes = mat3(cross(forward, up), up, -forward);
    vec3 facing = normalize(axes * (normal / scale));
    ray = origin + axes * (position * scale);
    gl_Position = view_projection * vec4(ray, 1.0);
    tint = color;
    texel = uv;
    light = vec2(0.6 + 0.4 * facing.y, max(dot(facing, SUN), 0.0));

    // Projected along the sunlight in world axes, and bent a little to hide that it repeats.
    vec2 place = (ray.xz - SUN.xz * (ray.y / SUN.y)) / CAUSTIC_TILE + caustic_phase.xy;
    caustic_place = place + 0.16 * sin(place.yx * 1.9635) + 0.1 * sin(place * 1.1781);
#ifdef TERRAIN
    rock_place = position / 16.0;
    rock_facing = facing;
#endif
#ifdef SPHERE_MAPPED
    eye_normal = vec3(dot(facing, eye_right), dot(facing, eye_up), -dot(facing, eye_forward));
#endif
#ifdef PER_VERTEX
    vec3 to_eye = -normalize(ray);
    float rim = pow(clamp(1.0 - dot(facing, to_eye), 0.0, 1.0), 3.0) * light.x;
    highlight = pow(max(dot(facing, normalize(SUN + to_eye)), 0.0), 36.0) + 0.35 * rim;
#endif
}
#elif defined(DISTANCE)
void main() {
    // Red holds the whole steps of 255, and green the rest.
    float steps = 255.0 * to_distance_map(dot(ray, eye_forward));
    gl_FragColor = vec4(floor(steps) / 255.0, fract(steps), 0.0, 1.0);
}
#else
// Its alpha is the gloss.
uniform sampler2D skin_map;
// The mirror ball, or the rock.
uniform sampler2D detail_map;

void main() {
    vec4 skin = texture2D(skin_map, texel);
#ifdef TERRAIN
    // Rock is projected from the sides, along whichever axis faces it more.
    vec2 sides = rock_facing.xz * rock_facing.xz + 1e-4;
    vec3 rock = mix(texture2D(detail_map, rock_place.xy).rgb, texture2D(detail_map, rock_place.zy).rgb, sides.x / (sides.x + sides.y));
    skin.rgb = mix(1.2 * rock, skin.rgb, smoothstep(0.42, 0.62, rock_facing.y + 0.5 * (rock.r - 0.45)));
#endif
    float sunlight = mix(0.55, 0.3 + 1.9 * caustic(caustic_place), shown.y);
    // On an antialiased edge, a varying is read from outside its triangle and can overshoot.
    vec2 lit = clamp(light, vec2(0.2, 0.0), vec2(1.0));
    vec3 color = skin.rgb * tint * (vec3(0.47, 0.6, 0.72) * lit.x + vec3(0.92, 0.9, 0.86) * (lit.y * sunlight));
#ifdef SPHERE_MAPPED
    color += texture2D(detail_map, 0.5 + 0.49 * normalize(eye_normal).xy).rgb * (skin.a * shown.z);
#endif
#ifdef PER_VERTEX
    color += vec3(0.7, 0.92, 1.0) * (clamp(highlight, 0.0, 1.2) * skin.a * shown.z);
#endif

    float range = length(ray);
    vec3 direction = ray / range;
    vec3 haze = water(direction);
#if defined(SPHERE_MAPPED) || defined(PER_VERTEX)
    haze += daylight(direction);
#endif
    // Water takes red first.
    float clear = clarity(range);
    gl_FragColor = vec4(mix(haze, color, vec3(clear * (0.35 + 0.65 * clear), clear, clear)) + dither(), 1.0);
}
#endif
