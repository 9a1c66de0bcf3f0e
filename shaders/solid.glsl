// Hulls, torpedoes, targets and the ground: texture, shadows, caustics, specular and fog in one pass.
// Specular is SPHERE_MAPPED, PER_VERTEX, or with neither, left out.
// TERRAIN has rock on its steep sides.
// With DISTANCE it draws only how far each surface is, for bubbles to fade against.
// With SHADOW it draws only how high each surface is, as seen from the sun.

varying vec3 ray;
varying vec3 tint;
varying vec2 texel;
varying vec2 caustic_place;
// The light from all round, and from the sun.
varying vec2 light;
// The place in the shadow map, and the height from 0 to 1 over SHADOW_HEIGHTS metres.
varying vec3 shadow_place;
#if defined(SPHERE_MAPPED) || defined(PER_VERTEX)
#define PAINTED
// The colour of the daylight here, which for the ground is part of `tint`.
varying vec3 depth_tint;
varying vec4 livery;
#endif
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

const float SHADOW_HEIGHTS = 128.0;

#ifdef VERTEX
attribute vec3 position;
attribute vec3 normal;
attribute vec2 uv;
attribute vec3 color;
attribute vec3 origin;
attribute vec3 forward;
attribute vec3 up;
attribute vec3 scale;
// The colour of its team, and 1 if it has one.
attribute vec4 team_color;

void main() {
    mat3 axes = mat3(cross(forward, up), up, -forward);
    vec3 facing = normalize(axes * (normal / scale));
    ray = origin + axes * (position * scale);
    shadow_place = 0.5 + vec3((along_sun(ray) - shadow_frame.xy) * shadow_frame.z, ray.y / SHADOW_HEIGHTS);
#ifdef SHADOW
    // This view is mirrored, so culling keeps the faces that are turned from the sun. Those cast the
    // same shadow as the rest, and no lit surface is near enough to them to shade itself.
    gl_Position = vec4(2.0 * shadow_place.xy - 1.0, clamp(0.5 - shadow_place.z, -0.99, 0.99), 1.0);
#else
    gl_Position = view_projection * vec4(ray, 1.0);
#endif
#ifdef PAINTED
    tint = color;
    depth_tint = daylight_at(ray.y);
    livery = team_color / 255.0;
#else
    tint = color * daylight_at(ray.y);
#endif
    texel = uv;
    light = vec2(0.6 + 0.4 * facing.y, max(dot(facing, SUN), 0.0));

    // Projected along the sunlight in world axes, and bent a little to hide that it repeats.
    vec2 place = along_sun(ray) / CAUSTIC_TILE + caustic_phase.xy;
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
#elif defined(DISTANCE) || defined(SHADOW)
void main() {
#ifdef SHADOW
    float steps = 255.0 * clamp(shadow_place.z, 0.0, 1.0);
#else
    float steps = 255.0 * to_distance_map(dot(ray, eye_forward));
#endif
    // Red holds the whole steps of 255, and green the rest. Blue is 1 wherever anything is drawn.
    gl_FragColor = vec4(floor(steps) / 255.0, fract(steps), 1.0, 1.0);
}
#else
// Its alpha is the gloss.
uniform sampler2D skin_map;
// The mirror ball, or the rock.
uniform sampler2D detail_map;
// What SHADOW drew, and in alpha the share of the sunlight that clouds of bubbles stop.
uniform sampler2D shadow_map;

// From 0 in the sun to 1 in full shadow. The ripple of the caustics makes a shadow's edge waver.
float shadow(float ripple, bool is_under_clouds) {
    if (lighting.x < 0.5) return 0.0;
    vec4 above = texture2D(shadow_map, shadow_place.xy + (ripple - 0.15) * 0.25 * shadow_frame.z);
    // At a filtered edge the height has been scaled by the cover, which is in blue.
    float gap = (above.r + above.g / 255.0) / max(above.b, 0.02) - clamp(shadow_place.z, 0.0, 1.0);
    float cover = above.b * clamp(gap * SHADOW_HEIGHTS - 0.2, 0.0, 1.0);
    vec2 to_edge = 0.5 - abs(shadow_place.xy - 0.5);
    return max(cover, is_under_clouds ? above.a : 0.0) * clamp(12.0 * min(to_edge.x, to_edge.y), 0.0, 1.0);
}

void main() {
    vec4 skin = texture2D(skin_map, texel);
#ifdef TERRAIN
    // Rock is projected from the sides, along whichever axis faces it more.
    vec2 sides = rock_facing.xz * rock_facing.xz + 1e-4;
    vec3 rock = mix(texture2D(detail_map, rock_place.xy).rgb, texture2D(detail_map, rock_place.zy).rgb, sides.x / (sides.x + sides.y));
    skin.rgb = mix(1.2 * rock, skin.rgb, smoothstep(0.42, 0.62, rock_facing.y + 0.5 * (rock.r - 0.45)));
#endif
    vec3 paint = skin.rgb * tint;
#ifdef PAINTED
    // A team's colour takes the place of the yellow and red paint.
    paint = mix(paint, livery.rgb * paint.r, livery.a * clamp(4.0 * (paint.r - paint.b) - 0.6, 0.0, 1.0));
#endif
    float ripple = mix(0.13, caustic(caustic_place), shown.y);
    // The map does not know how high a cloud is, so it shades only sand and rock, which have no gloss.
    float sun = 1.0 - shadow(ripple, skin.a < 0.004);
    // On an antialiased edge, a varying is read from outside its triangle and can overshoot.
    vec2 lit = clamp(light, vec2(0.2, 0.0), vec2(1.0)) * vec2(1.0 - 0.33 * (1.0 - sun) * light.y, sun * (0.3 + 1.9 * ripple));
    vec3 color = paint * (vec3(0.57, 0.65, 0.75) * lit.x + vec3(1.2, 1.04, 0.92) * lit.y);
    float gloss = skin.a * shown.z * (0.3 + 0.7 * sun);
#ifdef SPHERE_MAPPED
    color += texture2D(detail_map, 0.5 + 0.49 * normalize(eye_normal).xy).rgb * gloss;
#endif
#ifdef PER_VERTEX
    color += vec3(0.7, 0.92, 1.0) * (clamp(highlight, 0.0, 1.2) * gloss);
#endif
#ifdef PAINTED
    color *= clamp(depth_tint, 0.0, 1.0);
#endif

    float range = length(ray);
    // Water takes red first.
    float clear = clarity(range);
    color = mix(water(ray / range), color, vec3(clear * (0.35 + 0.65 * clear), clear, clear));
    gl_FragColor = finished(color + shafts(range));
}
#endif
