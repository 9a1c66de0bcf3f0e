// Draws each sprite as a point, or with QUADS, as a quad. It holds the bubble at its true size
// and, where packing has thinned them, mist that stops as much light as those that were left out.
// With SOFT it fades toward the surface behind it, and with ATLAS it can be a tile of a texture.
// Lengths are in pixels unless they say otherwise.

// The light that the bubble gives, and how much of what is behind it that light replaces.
varying vec4 tint;
// The bubble's radius and opacity, then the mist's inverse squared radius and opacity.
varying vec4 sizes;
// What shortens an offset along the streak; how crowded it is here; the bubble's own sparkle.
varying vec4 grain;
// What gives a fragment its offset from the bubble's centre. A quad interpolates it. A point goes by
// gl_FragCoord, which is exact on a desktop, where gl_PointCoord can be half a pixel out; OpenGL ES
// may have too few bits for that, and has POINT_COORD.
// Its last part is how far the mist's specks are turned.
varying vec4 offset;
// How much of a shell it is and how much of a puff; then the corner of its tile, or -1.
varying vec4 look;
// A point is small, so one reading of the distance map does for all of it.
#if defined(SOFT) && (defined(QUADS) || defined(HIDDEN_BY_MAP))
#define FADES_BY_FRAGMENT
// The centre in the distance map, its nearness there, and how fast it fades with that.
varying vec4 fade;
#endif

// Close up a bubble is a shell with a glint, which stops OPACITY of the light; from afar, a dot.
const float DOT_OPACITY = 0.95;

// From 0 for a dot to 1 for a shell.
float resolution(float radius) {
    return clamp(0.5 * radius - 0.5, 0.0, 1.0);
}

#ifdef ATLAS
uniform sampler2D atlas;
// Its columns, its rows and its tiles.
uniform vec3 atlas_grid;
#endif

#ifdef SOFT
uniform highp sampler2D distance_map;

// From 0 where the bubble sinks into the surface at a place in the map, to 1 where it is clear of it.
float clearance(vec2 place, float nearness, float rate) {
    vec2 behind = texture2D(distance_map, place).xy;
    float gap = (behind.x + behind.y / 255.0 - nearness) * rate;
#ifndef HIDDEN_BY_MAP
    // The depth test hides what is behind a surface, and knows its outline better than the map.
    gap = max(gap, -1.0 - gap);
#endif
    return clamp(gap, 0.0, 1.0);
}
#endif

#ifdef VERTEX
attribute vec3 position;
attribute float radius;
attribute vec4 color;
attribute float weight;
attribute vec4 streak_crowding_glow;
attribute vec4 seed_look_tile;
#ifdef QUADS
attribute vec2 corner;
#endif

uniform vec3 viewport_corner;

// The radius of the mist for n bubbles is at most this times the square root of n times that of one.
const float MIST_SPREAD = 1.85;
// A bubble that stands for many also crowds and shades itself. This makes up for it, by measurement.
const float MIST_GAIN = 1.05;
const float BUBBLE = 0.0;
const float PUFF = 1.0;
const float MOTE = 2.0;
const float SPARK = 3.0;
// No sprite is drawn with less opacity than this, except as it fades out.
const float FAINTEST = 0.05;

// Blending rounds to eight bits, and in a deep pile of faint sprites that error adds up to a false
// colour. So only a share of those are drawn, and stronger to match. This gives the factor on one.
float faintness_factor(float opacity) {
    float chance = (seed_look_tile.x + 256.0 * seed_look_tile.y + 0.5) / 65536.0;
    float share = clamp(opacity / FAINTEST, 1e-6, 1.0);
    float edge = max(min(0.3 * share, 1.0 - share), 1e-9);
    return clamp((share - chance) / edge + 0.5, 0.0, 1.0) / share;
}

void main() {
    vec3 ray = position - eye;
    vec4 clip = view_projection * vec4(ray, 1.0);
    float depth = max(clip.w, 1e-6);
    vec2 place = clip.xy / depth;
    float per_metre = screen.z / depth;
    vec2 stretch = (streak_crowding_glow.xy - 128.0) / 63.0;
    float crowding = streak_crowding_glow.z / 255.0;
    float glow = streak_crowding_glow.w / 255.0;
    float kind = mod(seed_look_tile.z, 128.0);
    vec2 tile = vec2(-1.0);
#ifdef ATLAS
    if (seed_look_tile.z >= 128.0 && seed_look_tile.w < atlas_grid.z) {
        float row = floor((seed_look_tile.w + 0.5) / atlas_grid.x);
        tile = vec2(seed_look_tile.w - row * atlas_grid.x, row);
        kind = MOTE;
        stretch = vec2(0.0);
    }
#endif

    // Fog lays the water's own colour over a cloud, and at last lets it go.
    float range = length(ray);
    float clear = clarity(range);
    float veil = mix(1.0, 0.5 * (clear + sqrt(clear)), crowding);
    float alpha = color.a / 255.0 * mix(clear, min(4.0 * clear, 1.0), crowding);
    vec3 own_light = color.rgb / 255.0 * mix(daylight_at(ray.y), vec3(1.0), 0.4 + 0.6 * glow);
    vec3 light = mix(water(ray / range) * (1.0 - glow), own_light, vec3(veil * (0.5 + 0.5 * veil), veil, veil));
    // Light that only added would pile up to white, so a crowd of glowing bubbles covers a little.
    tint = vec4(light, 1.0 - glow * (1.0 - 0.75 * crowding));

    float true_radius = radius * per_metre;
    float core = max(true_radius, LEAST_RADIUS);
    float streak = 1.0 + length(stretch);
    if (kind == SPARK) {
        // A spark gets thinner as it gets longer, and so stays as bright.
        float thin = max(core / streak, LEAST_RADIUS);
        streak *= core / thin;
        core = thin;
        alpha *= min(streak * core * core / max(true_radius * true_radius, 1e-12), 3.0);
    }
    look = vec4(kind == BUBBLE ? resolution(core) : 0.0, kind == PUFF || kind == SPARK ? resolution(core) : 0.0, tile);

    // Where bubbles crowd, a narrower mist hides as much, and costs far less to draw.
    float spread = MIST_SPREAD * sqrt((weight - 1.0) * mix(1.0, 0.06, crowding * (2.0 - crowding)));
    float widest = min(0.033 * screen.y, 0.5 * LARGEST_POINT - 0.5);
    float mist = max(min(spread * true_radius, widest), 3.0 * LEAST_RADIUS);
    float area = true_radius * true_radius * alpha;
    area *= faintness_factor(area * (1.0 / (core * core) + 2.0 * (weight - 1.0) / (mist * mist)));
    // A smooth edge adds a twelfth to a squared radius, and the mist's profile averages 1 / 2.4.
    float opacity = mix(DOT_OPACITY, OPACITY, look.x + look.y) * (1.0 + 1.0 / (12.0 * core * core));
    float mist_depth = MIST_GAIN * 2.4 * opacity * (weight - 1.0) * area / (mist * mist);
    sizes = vec4(core, area / (core * core * streak), 1.0 / (mist * mist), mist_depth / sqrt(1.0 + 0.9 * mist_depth * mist_depth));

    // Bubbles catch the light unequally, and each differently as it moves and grows.
    float sparkle = sin(40.0 * log(radius + 1e-6) + dot(position, vec3(7.1, 4.3, 5.9)));
    grain = vec4(stretch * (sqrt(max(1.0 - 1.0 / streak, 0.0)) / max(length(stretch), 1e-6)), crowding, sparkle);

    // Its depth is that of its near side, so that one which rests on a surface still shows.
    float bulge = min(max(radius, mist / per_metre), 0.2 * depth);
    vec4 front = view_projection * vec4(ray - bulge * eye_forward, 1.0);
    float z = clip.z < -clip.w || area <= 0.0 ? 2.0 : max(front.z / front.w, -1.0);
#ifdef SOFT
    float nearness = to_distance_map(depth - bulge);
    float rate = 1.0 / (to_distance_map(depth + bulge + 0.05) - nearness);
#ifdef FADES_BY_FRAGMENT
    fade = vec4(0.5 + 0.5 * place, nearness, rate);
#else
    tint *= clearance(0.5 + 0.5 * place, nearness, rate);
#endif
#endif

    float reach = max(core * streak, weight > 1.0 ? mist : 0.0) + 0.5;
#ifdef QUADS
    // It is cut to the viewport, as a bubble at the very eye is larger than a driver can clip.
    vec2 drawn = clamp(place + corner * 2.0 * reach / screen.xy, -1.0, 1.0);
#else
    // A point vanishes whole when its centre leaves the screen. Held at the edge, its square still
    // covers all of the disc that shows.
    vec2 edge = 1.0 - 0.5 / screen.xy;
    vec2 drawn = clamp(place, -edge, edge);
    gl_PointSize = 2.0 * reach;
#endif
#if defined(QUADS) || defined(POINT_COORD)
    offset.xyz = vec3((drawn - place) * 0.5 * screen.xy, 2.0 * reach);
#else
    offset.xyz = -viewport_corner - vec3((0.5 + 0.5 * place) * screen.xy, 0.0);
#endif
    offset.w = 1.6 * seed_look_tile.x / 255.0 - 0.8;
    gl_Position = vec4(drawn, z, 1.0);
}
#else
void main() {
    vec2 from_centre = offset.xy;
#if defined(POINT_COORD)
    vec2 in_point = gl_PointCoord;
    from_centre += (in_point - 0.5) * vec2(offset.z, -offset.z);
#elif !defined(QUADS)
    from_centre += gl_FragCoord.xy;
#endif
    vec2 on_disc = (from_centre - grain.xy * dot(from_centre, grain.xy)) / sizes.x;
    float squared = dot(on_disc, on_disc);
    float inside = clamp((1.0 - sqrt(squared)) * sizes.x + 0.5, 0.0, 1.0);

    vec2 from_glint = on_disc - vec2(-0.32, 0.4);
    float glint = max(1.0 - 13.0 * dot(from_glint, from_glint), 0.0);
    float resolved = look.x;
    float shell = mix(DOT_OPACITY, min(0.26 + 0.68 * squared * squared + 1.3 * glint, 1.0), resolved);
    float haze = max(1.0 - squared, 0.0);
    float bubble = min(sizes.y * mix(inside * shell, haze * haze, look.y), 1.0);
    // Against its neighbours a bubble shows only by its bright top and dark underside.
    float relief = 0.12 * grain.w + resolved * (0.4 * on_disc.y + 0.9 * glint);
    float brightness = 1.0 + grain.z * (relief - 0.08);

    vec3 paint = vec3(brightness);
#ifdef ATLAS
    vec2 in_tile = 0.5 + vec2(0.5, -0.5) * on_disc;
    vec4 texel = texture2D(atlas, (look.zw + in_tile) / atlas_grid.xy);
    if (look.z > -0.5) {
        bubble = max(abs(on_disc.x), abs(on_disc.y)) < 1.0 ? sizes.y * texel.a : 0.0;
        paint = texel.rgb;
    }
#endif

    float falloff = max(1.0 - dot(from_centre, from_centre) * sizes.z, 0.0);
    // Much of the mist lies in specks of about the bubble's size, one to a cell of a turned lattice.
    vec2 lattice = 0.3 * (on_disc + offset.w * vec2(on_disc.y, -on_disc.x)) + 2.0 * offset.w;
    vec2 cell = floor(lattice);
    vec2 chance = fract(cell.yx * cell * 0.618 + (cell * cell + cell.yx) * vec2(0.377, 0.269) + 0.4);
    vec2 in_speck = lattice - cell - 0.28 - 0.44 * chance;
    float speck = clamp(0.7 + 1.5 * fract(7.0 * chance.x) - 25.0 * dot(in_speck, in_speck), 0.0, 1.0);
    float mist = min(sizes.w * falloff * (0.5 + 0.5 * falloff) * (0.905 + 0.8 * speck), 1.0) * (1.0 - bubble);
    vec4 color = tint * vec4(bubble * paint + mist * (1.0 + grain.z * (0.35 * speck - 0.1)), bubble + mist);

#ifdef FADES_BY_FRAGMENT
    color *= clearance(fade.xy + from_centre / screen.xy, fade.z, fade.w);
#endif
    gl_FragColor = color;
}
#endif
