//! A whole simulation as the records of a saved file.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hecs::Entity;

use super::components::ComponentTypes;
use super::tables::{ComponentTable, Scope, Tables, check_registered};
use super::{Snapshot, VisualsCopy};
use crate::attachment::{Attachments, Jump};
use crate::bubble::Bubbles;
use crate::camera::Cameras;
use crate::collision::Terrain;
use crate::error::{Error, Result, check_range, require};
use crate::ids::SpawnOrder;
use crate::limits::MAX_SAVED_COUNT;
use crate::memory;
use crate::pose::Pose;
use crate::save::records::*;
use crate::sim::world::SimState;
use crate::sim::world::faults::{BrokenComponent, Faults};
use crate::sim::world::gameplay::Gameplay;
use crate::sim::world::memory::Footprint;
use crate::sim::world::new_entities::Census;
use crate::sim::world::registry::Kind;
use crate::sim::world::replay::VisualClock;
use crate::submarine::Submarines;
use crate::torpedo::Torpedoes;

pub(crate) fn export(state: &SimState, types: &ComponentTypes) -> Result<Run> {
    let VisualClock { time, ahead, fresh_emitters } = &state.visuals;
    Ok(Run {
        world: export_world(state, types)?,
        gameplay: export_gameplay(&state.game)?,
        visuals: VisualClockRecord {
            time: *time,
            replay_left: *ahead,
            restarting: fresh_emitters.clone(),
        },
        bubbles: state.bubbles.export()?,
        cameras: state.cameras.export()?,
        stage: None,
    })
}

fn export_world(state: &SimState, types: &ComponentTypes) -> Result<WorldRecord> {
    check_registered(&state.world, types, Scope::Everything)?;
    let names = || types.known.iter().map(|known| known.saved_name().unwrap_or(known.name()));
    if let Some(name) = types
        .known
        .iter()
        .filter_map(|known| known.saved_name())
        .find(|&name| names().filter(|&other| other == name).count() > 1)
    {
        let problem = format!("needs a name of its own for each type, and `{name}` is taken");
        return Err(Error::Invalid { field: "saved", problem });
    }
    let mut copy = Tables::default();
    copy.capture(&state.world, &state.ids, types, Scope::Everything, None);
    let mut tables = Vec::new();
    for ComponentTable { entities, columns, .. } in
        copy.list.into_iter().map(Arc::unwrap_or_clone).filter(|table| !table.entities.is_empty())
    {
        let mut table = TableRecord { entities, ..TableRecord::default() };
        columns.into_iter().try_for_each(|mut column| column.export(&mut table))?;
        tables.push(table);
    }
    // Between `World::clear` and the next step, the stores hold ids that the world does not.
    let stored = Kind::STORED.into_iter().flat_map(|kind| state.owners(kind)).copied();
    let in_world = tables.iter().flat_map(|table| &table.entities).chain(&copy.free).copied();
    let all = stored.chain(in_world).chain(state.parent_links().map(|(_, parent)| parent));
    Ok(WorldRecord {
        id_limit: all.map(|entity| entity.id() + 1).max().unwrap_or(0),
        free: copy.free,
        peak: copy.peak,
        tables,
    })
}

fn export_gameplay(game: &Gameplay) -> Result<GameplayRecord> {
    let &Gameplay { time, last_step, seed, water, origin, auto_fire, .. } = game;
    let jumps = game
        .attachments
        .unsettled
        .iter()
        .map(|&Jump { entity, before, after }| JumpRecord { entity, before, after });
    Ok(GameplayRecord {
        time,
        last_step,
        seed,
        water,
        terrain: game.terrain.as_ref().map(export_terrain).transpose()?,
        origin,
        auto_fire,
        last_serial: game.serials,
        calls: game.calls,
        events: game.events.clone(),
        pending_events: game.new_events.clone(),
        reported: game.faults.before.iter().map(|fault| (fault.entity, fault.component)).collect(),
        torpedoes: game.torpedoes.export()?,
        submarines: game.submarines.export()?,
        attachments: game.attachments.export()?,
        pending_jumps: jumps.collect(),
        traced_at_last_step: (game.census.count, game.census.last_serial),
        free_ids_at_borrow: game.spawn_order.is_noted.then(|| FreeIdsRecord {
            free: game.spawn_order.free.clone(),
            first_new_id: game.spawn_order.first_new_id,
        }),
    })
}

fn export_terrain(terrain: &Terrain) -> Result<TerrainRecord> {
    let [columns, rows] = terrain.get_samples();
    let mut heights = Vec::new();
    heights.try_reserve_exact(columns * rows)?;
    heights.extend(terrain.heights().map(f32::to_bits));
    let size = terrain.get_size().into();
    Ok(TerrainRecord { position: terrain.get_position(), size, columns, heights: Words(heights) })
}

fn import_terrain(
    TerrainRecord { position, size, columns, heights }: TerrainRecord,
) -> Result<Terrain> {
    require(position.is_finite(), "terrain", "is nowhere")?;
    Ok(Terrain::new(size, bytemuck::cast_slice(&heights.0), columns)?.position(position))
}

/// Builds a snapshot from records. The CRC has passed by now, so only a file that was made by other
/// means can fail the checks here. They refuse what would make a step panic or never end.
pub(crate) fn import(run: Run, types: &ComponentTypes) -> Result<Snapshot> {
    import_checked(run, types).map_err(|error| match error {
        Error::BadSave { .. } | Error::OutOfMemory => error,
        _ => Error::BadSave { problem: format!("is damaged: {error}") },
    })
}

fn poses_of_camera_targets(world: &WorldRecord, cameras: &CamerasRecord) -> HashMap<Entity, Pose> {
    let followed: HashSet<Entity> =
        cameras.list.iter().filter_map(|camera| camera.following).collect();
    let rows = world
        .tables
        .iter()
        .flat_map(|table| table.entities.iter().zip(table.pose.iter().flatten()));
    rows.filter(|(entity, pose)| followed.contains(entity) && pose.is_usable())
        .map(|(&entity, &pose)| (entity, pose))
        .collect()
}

fn import_checked(run: Run, types: &ComponentTypes) -> Result<Snapshot> {
    let size = footprint_of(&run);
    size.ensure_beyond(Footprint::default())?;
    check_entities(&run)?;
    check_counters(&run)?;
    let VisualClockRecord { time, replay_left, restarting } = run.visuals;
    check_range("replay_left", replay_left, 0.0, f64::MAX)?;
    require(run.bubbles.step_end == time, "bubbles", "are of another time")?;
    let targets = poses_of_camera_targets(&run.world, &run.cameras);
    let mut visuals = VisualsCopy {
        visuals: VisualClock { time, ahead: replay_left, fresh_emitters: restarting },
        bubbles: Bubbles::import(run.bubbles)?,
        cameras: Cameras::import(run.cameras, &|entity| targets.get(&entity).copied())?,
    };
    let game = import_gameplay(run.gameplay)?;
    visuals.bubbles.influences.terrain.clone_from(&game.terrain);
    Ok(Snapshot {
        tables: import_world(run.world, types)?,
        game,
        visuals: Some(visuals),
        is_filled: true,
        size,
        room: size,
    })
}

/// The approximate size of a snapshot of a run.
fn footprint_of(run: &Run) -> Footprint {
    let entities: usize = run.world.tables.iter().map(|table| table.entities.len()).sum();
    let bubbles = run.bubbles.bubbles.x.0.len()
        + run.bubbles.layout.0.as_ref().map_or(0, |layout| layout.padding.x.0.len());
    Footprint { entities: 300 * entities + 600 * run.cameras.list.len(), bubbles: 36 * bubbles }
}

fn import_world(record: WorldRecord, types: &ComponentTypes) -> Result<Tables> {
    let mut list = Vec::new();
    for mut table in record.tables {
        let mut columns = Vec::new();
        for mut column in types.known.iter().map(|known| known.emptied()) {
            if column.import(&mut table)? {
                columns.push(column);
            }
        }
        if let Some(unknown) = table.user.first() {
            let name: String = unknown.name.chars().take(60).collect();
            let problem = format!("holds the component {name:?}: register it as `saved` first");
            return Err(Error::BadSave { problem });
        }
        list.push(Arc::new(ComponentTable { entities: table.entities, columns, group: 0 }));
    }
    let in_use: usize = list.iter().map(|table| table.entities.len()).sum();
    Ok(Tables {
        list,
        still: None,
        ids_ever_used: (in_use + record.free.len()) as u32,
        free: record.free,
        peak: record.peak,
    })
}

fn import_gameplay(record: GameplayRecord) -> Result<Gameplay> {
    let GameplayRecord { time, last_step, seed, water, origin, auto_fire, events, .. } = record;
    check_range("time", time, 0.0, 1e12)?;
    let jumps = record.pending_jumps.into_iter().map(|JumpRecord { entity, before, after }| Jump {
        entity,
        before,
        after,
    });
    let mut faults = Faults::default();
    faults.before.extend(
        record
            .reported
            .into_iter()
            .map(|(entity, component)| BrokenComponent { entity, component }),
    );
    Ok(Gameplay {
        time,
        last_step,
        seed,
        water,
        terrain: record.terrain.map(import_terrain).transpose()?,
        origin,
        auto_fire,
        torpedoes: Torpedoes::import(record.torpedoes)?,
        submarines: Submarines::import(record.submarines)?,
        attachments: Attachments::import(record.attachments, jumps.collect())?,
        serials: record.last_serial,
        calls: record.calls,
        events,
        new_events: record.pending_events,
        faults,
        census: Census {
            count: record.traced_at_last_step.0,
            last_serial: record.traced_at_last_step.1,
        },
        spawn_order: record.free_ids_at_borrow.map_or_else(
            SpawnOrder::default,
            |FreeIdsRecord { free, first_new_id }| SpawnOrder {
                is_noted: true,
                free,
                first_new_id,
            },
        ),
    })
}

/// Checks the numbers that go on being added to.
fn check_counters(Run { gameplay, bubbles, cameras, .. }: &Run) -> Result<()> {
    let of_sim = [
        ("last_serial", gameplay.last_serial.max(bubbles.last_serial)),
        ("calls", gameplay.calls),
        ("launched", gameplay.torpedoes.launched),
        ("hit_candidates", gameplay.torpedoes.hit_candidates as u64),
        ("added", gameplay.submarines.added.max(cameras.added)),
        ("jolts_asked", cameras.jolts_asked),
        ("born", bubbles.born),
        ("expired", bubbles.expired),
        ("dropped", bubbles.dropped),
        ("last_id", bubbles.effects.last_id),
        ("serials", bubbles.replay.serials),
    ];
    let of_torpedoes = gameplay.torpedoes.list.iter().map(|torpedo| ("serial", torpedo.serial));
    let mut counters = of_sim.into_iter().chain(of_torpedoes);
    counters.try_for_each(|(name, count)| check_range(name, count, 0, MAX_SAVED_COUNT))
}

/// Checks every entity id. Ids index tables, so one that is out of range would ask for gigabytes.
fn check_entities(Run { world, gameplay, bubbles, cameras, .. }: &Run) -> Result<()> {
    let in_world = world.tables.iter().flat_map(|table| &table.entities).chain(&world.free);
    let mut ids: Vec<u32> = in_world.map(|entity| entity.id()).collect();
    ids.sort_unstable();
    require(ids.is_sorted_by(|a, b| a < b), "world", "lists an entity twice")?;

    let mut parents = HashMap::new();
    parents.extend(bubbles.emitters.iter().map(|emitter| (&emitter.entity, emitter.parent)));
    parents.extend(bubbles.fields.iter().map(|field| (&field.entity, field.parent)));
    parents.extend(gameplay.attachments.iter().map(|joint| (&joint.entity, joint.parent)));
    require(!has_cycle(&parents), "attachments", "form a cycle")?;

    let riders = parents.iter().flat_map(|(&&child, &parent)| [child, parent]);
    let torpedoes = gameplay.torpedoes.list.iter().map(|torpedo| torpedo.entity);
    let submarines = gameplay.submarines.list.iter().map(|submarine| submarine.entity);
    let cameras = cameras.list.iter().map(|camera| camera.entity);
    let stored = riders.chain(torpedoes).chain(submarines).chain(cameras);
    let highest = stored.map(|entity| entity.id()).chain(ids.last().copied()).max();
    require(
        highest.is_none_or(|id| id < world.id_limit),
        "world",
        "has an entity whose id is out of range",
    )?;
    memory::ensure(highest.map_or(0, |id| (id as usize).saturating_mul(100)))
}

fn has_cycle(parents: &HashMap<&Entity, Entity>) -> bool {
    // For each entity that has been visited, the entity that the walk began at.
    let mut reached_from = HashMap::new();
    parents.keys().any(|&start| {
        let mut way_up = std::iter::successors(Some(start), |&entity| parents.get(entity));
        let first_known = way_up.find(|&entity| {
            let is_known = reached_from.contains_key(entity);
            reached_from.entry(entity).or_insert(start);
            is_known
        });
        first_known.is_some_and(|entity| reached_from[entity] == start)
    })
}
