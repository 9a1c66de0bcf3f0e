// Draws Wakeline's sprites, each as an instance of a strip of four vertices. It is the picture of
// bubble.glsl. Lengths are in pixels unless they say otherwise.
//
// `draw` gives premultiplied colour that is encoded as sRGB, and must be blended as it is. Where the target
// blends in linear light, draw into a clear layer, and add that to the picture with `lay_over_linear`.

// `wakeline::wgsl::Uniforms`.
struct View {
    clip_from_view: mat4x4<f32>,
    eye: vec3<f32>,
    // The share of its light that a bubble loses for each metre.
    fog: f32,
    right: vec3<f32>,
    width: f32,
    up: vec3<f32>,
    height: f32,
    forward: vec3<f32>,
    // The pixels that one metre covers at a depth of one metre.
    focal_length: f32,
}

@group(0) @binding(0) var<uniform> view: View;

struct Sprite {
    @location(0) position_and_radius: vec4<f32>,
    // The colour; the weight; the streak, crowding and glow; the seed, look and tile.
    @location(1) words: vec4<u32>,
}

struct Corner {
    @builtin(position) clip: vec4<f32>,
    @location(0) from_centre: vec2<f32>,
    // The light that the bubble gives, and how much of what is behind it that light replaces.
    @location(1) @interpolate(flat, either) tint: vec4<f32>,
    // The bubble's radius and opacity, then the mist's inverse squared radius and opacity.
    @location(2) @interpolate(flat, either) sizes: vec4<f32>,
    // What shortens an offset along the streak; how crowded it is here; the bubble's own sparkle.
    @location(3) @interpolate(flat, either) grain: vec4<f32>,
    // How much of a shell it is and how much of a puff; how far the mist's specks are turned.
    @location(4) @interpolate(flat, either) look: vec3<f32>,
}

// The constants of `wakeline::Sprite`.
const OPACITY = 0.6;
const LEAST_RADIUS = 0.8;
const LARGEST_POINT = 64.0;
// Close up a bubble is a shell with a glint, which stops OPACITY of the light; from afar, a dot.
const DOT_OPACITY = 0.95;
// The radius of the mist for n bubbles is at most this times the square root of n times that of one.
const MIST_SPREAD = 1.85;
// A bubble that stands for many also crowds and shades itself. This makes up for it, by measurement.
const MIST_GAIN = 1.05;
// No sprite is drawn with less opacity than this, except as it fades out.
const FAINTEST = 0.05;
const BUBBLE = 0u;
const PUFF = 1u;
const SPARK = 3u;

// Blending rounds to eight bits, and in a deep pile of faint sprites that error adds up to a false
// colour. So only a share of those are drawn, and stronger to match. This gives the factor on one.
fn faintness_factor(opacity: f32, seed: u32) -> f32 {
    let chance = (f32(seed) + 0.5) / 65536.0;
    let share = clamp(opacity / FAINTEST, 1e-6, 1.0);
    let edge = max(min(0.3 * share, 1.0 - share), 1e-9);
    return saturate((share - chance) / edge + 0.5) / share;
}

@vertex
fn place(sprite: Sprite, @builtin(vertex_index) index: u32) -> Corner {
    let position = sprite.position_and_radius.xyz;
    let radius = sprite.position_and_radius.w;
    let color = unpack4x8unorm(sprite.words.x);
    let weight = bitcast<f32>(sprite.words.y);
    let shape = unpack4x8unorm(sprite.words.z);
    let stretch = (255.0 * shape.xy - 128.0) / 63.0;
    let crowding = shape.z;
    let seed = sprite.words.w & 0xffffu;
    let kind = (sprite.words.w >> 16u) & 0x7fu;

    let ray = position - view.eye;
    let seen = vec3(dot(ray, view.right), dot(ray, view.up), -dot(ray, view.forward));
    let clip = view.clip_from_view * vec4(seen, 1.0);
    let depth = max(-seen.z, 1e-6);
    let per_metre = view.focal_length / depth;
    var alpha = color.a * exp(-view.fog * length(ray));

    let true_radius = radius * per_metre;
    var core = max(true_radius, LEAST_RADIUS);
    var streak = 1.0 + length(stretch);
    if kind == SPARK {
        // A spark gets thinner as it gets longer, and so stays as bright.
        let thin = max(core / streak, LEAST_RADIUS);
        streak *= core / thin;
        core = thin;
        alpha *= min(streak * core * core / max(true_radius * true_radius, 1e-12), 3.0);
    }
    let resolved = saturate(0.5 * core - 0.5);
    let look = resolved * vec2(f32(kind == BUBBLE), f32(kind == PUFF || kind == SPARK));

    // Where bubbles crowd, a narrower mist hides as much, and costs far less to draw.
    let spread = MIST_SPREAD * sqrt((weight - 1.0) * mix(1.0, 0.06, crowding * (2.0 - crowding)));
    let widest = min(0.033 * view.height, 0.5 * LARGEST_POINT - 0.5);
    let mist = max(min(spread * true_radius, widest), 3.0 * LEAST_RADIUS);
    var area = true_radius * true_radius * alpha;
    area *= faintness_factor(area * (1.0 / (core * core) + 2.0 * (weight - 1.0) / (mist * mist)), seed);
    // A smooth edge adds a twelfth to a squared radius, and the mist's profile averages 1 / 2.4.
    let opacity = mix(DOT_OPACITY, OPACITY, look.x + look.y) * (1.0 + 1.0 / (12.0 * core * core));
    let mist_depth = MIST_GAIN * 2.4 * opacity * (weight - 1.0) * area / (mist * mist);

    var out: Corner;
    // Light that only added would pile up to white, so a crowd of glowing bubbles covers a little.
    out.tint = vec4(color.rgb, 1.0 - shape.w * (1.0 - 0.75 * crowding));
    let mist_opacity = mist_depth / sqrt(1.0 + 0.9 * mist_depth * mist_depth);
    out.sizes = vec4(core, area / (core * core * streak), 1.0 / (mist * mist), mist_opacity);
    // Bubbles catch the light unequally, and each differently as it moves and grows.
    let sparkle = sin(40.0 * log(radius + 1e-6) + dot(position, vec3(7.1, 4.3, 5.9)));
    let shortening = sqrt(max(1.0 - 1.0 / streak, 0.0)) / max(length(stretch), 1e-6);
    out.grain = vec4(stretch * shortening, crowding, sparkle);
    out.look = vec3(look, 1.6 * f32(seed & 0xffu) / 255.0 - 0.8);

    // Its depth is that of its near side, so that one which rests on a surface still shows.
    let bulge = min(max(radius, mist / per_metre), 0.2 * depth);
    let front = view.clip_from_view * vec4(seen.xy, seen.z + bulge, 1.0);
    let is_drawn = area > 0.0 && clip.z >= 0.0 && clip.z <= clip.w;
    let reach = max(core * streak, select(0.0, mist, weight > 1.0)) + 0.5;
    let half_size = 0.5 * vec2(view.width, view.height);
    let centre = clip.xy / depth;
    let corner = vec2(f32(index & 1u), f32(index >> 1u)) * 2.0 - 1.0;
    // It is cut to the viewport, as a bubble at the very eye is larger than a driver can clip.
    let drawn = clamp(centre + corner * reach / half_size, vec2(-1.0), vec2(1.0));
    out.from_centre = (drawn - centre) * half_size;
    out.clip = select(vec4(2.0, 2.0, 0.0, 1.0), vec4(drawn, saturate(front.z / front.w), 1.0), is_drawn);
    return out;
}

// The sprite holds the bubble at its true size and, where packing has thinned them, mist that stops as
// much light as those that were left out.
@fragment
fn draw(in: Corner) -> @location(0) vec4<f32> {
    let on_disc = (in.from_centre - in.grain.xy * dot(in.from_centre, in.grain.xy)) / in.sizes.x;
    let squared = dot(on_disc, on_disc);
    let inside = saturate((1.0 - sqrt(squared)) * in.sizes.x + 0.5);

    let from_glint = on_disc - vec2(-0.32, 0.4);
    let glint = max(1.0 - 13.0 * dot(from_glint, from_glint), 0.0);
    let shell = mix(DOT_OPACITY, min(0.26 + 0.68 * squared * squared + 1.3 * glint, 1.0), in.look.x);
    let haze = max(1.0 - squared, 0.0);
    let bubble = min(in.sizes.y * mix(inside * shell, haze * haze, in.look.y), 1.0);
    // Against its neighbours a bubble shows only by its bright top and dark underside.
    let relief = 0.12 * in.grain.w + in.look.x * (0.4 * on_disc.y + 0.9 * glint);
    let brightness = 1.0 + in.grain.z * (relief - 0.08);

    let falloff = max(1.0 - dot(in.from_centre, in.from_centre) * in.sizes.z, 0.0);
    // Much of the mist lies in specks of about the bubble's size, one to a cell of a turned lattice.
    let lattice = 0.3 * (on_disc + in.look.z * vec2(on_disc.y, -on_disc.x)) + 2.0 * in.look.z;
    let cell = floor(lattice);
    let chance = fract(cell.yx * cell * 0.618 + (cell * cell + cell.yx) * vec2(0.377, 0.269) + 0.4);
    let in_speck = lattice - cell - 0.28 - 0.44 * chance;
    let speck = saturate(0.7 + 1.5 * fract(7.0 * chance.x) - 25.0 * dot(in_speck, in_speck));
    let mist = min(in.sizes.w * falloff * (0.5 + 0.5 * falloff) * (0.905 + 0.8 * speck), 1.0) * (1.0 - bubble);
    let light = bubble * brightness + mist * (1.0 + in.grain.z * (0.35 * speck - 0.1));
    return in.tint * vec4(vec3(light), bubble + mist);
}

// The rest lays a layer of sprites over a picture of the same size, into another. Draw three vertices.

@group(0) @binding(1) var layer: texture_2d<f32>;
@group(0) @binding(2) var picture: texture_2d<f32>;

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(vec2(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn encode(light: vec3<f32>) -> vec3<f32> {
    let curved = 1.055 * pow(max(light, vec3(1e-9)), vec3(1.0 / 2.4)) - 0.055;
    return select(curved, 12.92 * light, light < vec3(0.0031308));
}

fn decode(level: vec3<f32>) -> vec3<f32> {
    let curved = pow(max((level + 0.055) / 1.055, vec3(1e-9)), vec3(2.4));
    return select(curved, level / 12.92, level < vec3(0.04045));
}

// For a picture that is read and written as linear light: one with an sRGB or a float format.
@fragment
fn lay_over_linear(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let sprites = textureLoad(layer, vec2<i32>(pixel.xy), 0);
    let behind = textureLoad(picture, vec2<i32>(pixel.xy), 0);
    let laid = sprites + (1.0 - sprites.a) * vec4(encode(behind.rgb), behind.a);
    return select(vec4(decode(laid.rgb), laid.a), behind, all(sprites == vec4(0.0)));
}

// For a picture that is read and written as sRGB values.
@fragment
fn lay_over_encoded(@builtin(position) pixel: vec4<f32>) -> @location(0) vec4<f32> {
    let sprites = textureLoad(layer, vec2<i32>(pixel.xy), 0);
    return sprites + (1.0 - sprites.a) * textureLoad(picture, vec2<i32>(pixel.xy), 0);
}
