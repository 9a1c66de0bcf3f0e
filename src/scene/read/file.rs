//! Reading a whole scene file: its tables, the names that join them, and their order.

use std::cell::RefCell;
use std::collections::HashMap;

use super::actions::Verb;
use super::error::{Fault, ReadResult, line_of};
use super::table::{Notes, Table, read_fields};
use super::terrain::{Images, terrain};
use super::{definitions, effects, text};
use crate::definition::{EffectLibrary, Emitter, SettingSource, View, unknown_effect};
use crate::error::check_range;
use crate::limits::MAX_BUBBLES;
use crate::scene::action::{Action, Given, Operation};
use crate::scene::group::{Count, EntityGroup, Members, Placement, Template, split_copy};
use crate::scene::load::Load;
use crate::scene::plan::Scene;
use crate::scene::totals::Totals;
use crate::sim::SimBuilder;
use crate::wording::{excerpt, suggestion};

/// The newest version of the file format.
const FORMAT: u64 = 1;

/// A name as it was written, before it is known to name anything.
struct NameRef {
    name: String,
    key: &'static str,
    offset: usize,
}

impl NameRef {
    fn read(table: &mut Table<'_>, key: &'static str) -> ReadResult<Option<Self>> {
        Ok(table.get(key)?.map(|name| Self { name, key, offset: table.offset_of(key) }))
    }

    fn fault(&self, problem: &str) -> Fault {
        Fault::new(self.offset, self.key, format!("is \"{}\", {problem}", excerpt(&self.name)))
    }
}

/// A group, with what is needed to link it to the others and to give its line in a message.
struct Draft {
    group: EntityGroup,
    name: Option<NameRef>,
    link: Option<NameRef>,
    count_offset: usize,
    rate_offset: usize,
}

/// An action, before its names are known to name anything.
struct ActionDraft {
    action: Action,
    on: Option<NameRef>,
    other: Option<NameRef>,
}

/// `built_in` gives the effects that a file may name without defining them.
pub(crate) fn read(
    source: &str,
    images: Images<'_>,
    built_in: fn() -> &'static EffectLibrary,
) -> ReadResult<Scene> {
    let entries = text::parse(source)?;
    let notes = RefCell::default();
    let mut file = Table::new(&entries, &notes, "scene", 0);
    let format = file.get("format")?.unwrap_or(FORMAT);
    if format != FORMAT {
        let advice = if format > FORMAT { ", which needs a newer Wakeline" } else { "" };
        return Err(
            file.fault("format", format!("is {format}{advice}; this one reads format {FORMAT}"))
        );
    }
    let mut builder = SimBuilder::default();
    read_fields!(file => builder: seed, max_bubbles, when_full);
    builder.water = file.table("water")?.map(definitions::water).transpose()?.unwrap_or_default();
    file.check(builder.validate())?;
    let terrain = file.table("terrain")?.map(|table| terrain(table, images)).transpose()?.flatten();
    let load = file.table("hold")?.map(hold).transpose()?.unwrap_or_default();

    let mut drafts =
        file.each("body", |table| draft(table, Some("on"), true, definitions::body))?;
    drafts
        .extend(file.each("submarine", |table| draft(table, None, true, definitions::submarine))?);
    drafts.extend(
        file.each("torpedo", |table| draft(table, Some("target"), true, definitions::salvo))?,
    );
    drafts.extend(file.each("emitter", |table| draft(table, Some("on"), false, emitter))?);
    drafts.extend(file.each("camera", |table| draft(table, Some("target"), false, camera))?);
    drafts.extend(file.each("field", |table| draft(table, Some("on"), false, field))?);
    let script = file.each("action", action)?;
    let mut effects = EffectLibrary::new();
    file.each("effect", |table| effects::effect(table, &mut effects))?;
    file.finish()?;
    let Notes { mut warnings, effect_names } = notes.take();
    for (name, key, offset) in effect_names {
        link_effect(&mut effects, built_in, &name, key)
            .map_err(|error| Fault { offset, message: error.to_string() })?;
    }
    if drafts.is_empty() && terrain.is_none() && effects.iter().len() == 0 {
        let message =
            "the scene is empty; bubbles need a `[[body]]`, and an `[[emitter]]` that is `on` it";
        warnings.push(Fault { offset: 0, message: message.to_owned() });
    }
    warnings.sort_by_key(|warning| warning.offset);

    let names = Names::of(&drafts)?;
    let links =
        drafts.iter().map(|draft| draft.link.as_ref().map(|link| names.find(link)).transpose());
    let links = links.collect::<ReadResult<Vec<_>>>()?;
    let mut groups: Vec<EntityGroup> = drafts.iter().map(|draft| draft.group.clone()).collect();
    groups.iter_mut().zip(links).for_each(|(group, link)| group.link = link);
    let mut given = vec![Given::default(); groups.len()];
    for draft in &script {
        if let Operation::SetCamera { view, .. } = draft.action.operation
            && let Some(Ok(Members { group, .. })) = draft.on.as_ref().map(|on| names.find(on))
        {
            given[group].target |= draft.other.is_some();
            given[group].orbit_view |= view == Some(View::Orbit);
        }
    }
    let actions = script.into_iter().map(|draft| aim(draft, &names, &groups, &given));
    let mut actions = actions.collect::<ReadResult<Vec<_>>>()?;
    actions.sort_by(|a, b| a.at.total_cmp(&b.at));

    let order = parents_first(&groups, &drafts)?;
    let scene = Scene {
        source: source.into(),
        builder,
        terrain,
        load,
        groups,
        order,
        actions,
        effects,
        warnings: warnings.into_iter().map(|warning| warning.located(source.as_bytes())).collect(),
        excess_rate_line: None,
    };
    scene
        .check_load(load)
        .map_err(|error| file.fault("hold", format!("cannot be met: {error}")))?;
    match Totals::of(&scene, load).excess {
        None => Ok(scene),
        // A load may yet scale the rates down, so this is refused only when it is run without one.
        Some(excess) if excess.limit == MAX_BUBBLES => Ok(Scene {
            excess_rate_line: Some(line_of(drafts[excess.group].rate_offset, source.as_bytes())),
            ..scene
        }),
        Some(excess) => Err(Fault::new(
            drafts[excess.group].count_offset,
            "count",
            format!("makes {}", excess.error()),
        )),
    }
}

/// Takes the effect with this name from the built-in ones, unless the file has its own.
fn link_effect(
    effects: &mut EffectLibrary,
    built_in: fn() -> &'static EffectLibrary,
    name: &str,
    key: &'static str,
) -> crate::Result<()> {
    if effects.get(name).is_some() {
        return Ok(());
    }
    let known = built_in().iter().chain(effects.iter()).map(|(name, _)| name);
    let effect = built_in().get(name).ok_or_else(|| unknown_effect(key, name, known))?;
    effects.insert(name, effect.clone())
}

fn hold(mut table: Table<'_>) -> ReadResult<Load> {
    let mut load = Load::default();
    read_fields!(table => load: bubbles, torpedoes, cameras);
    table.finish()?;
    table.check(load.validate()).map(|()| load)
}

fn draft(
    mut table: Table<'_>,
    link_key: Option<&'static str>,
    is_placed: bool,
    read_kind: fn(&mut Table<'_>) -> ReadResult<Template>,
) -> ReadResult<Draft> {
    let name = NameRef::read(&mut table, "name")?;
    let link = link_key.map_or(Ok(None), |key| NameRef::read(&mut table, key))?;
    let count = table.get("count")?.unwrap_or(Count::Exactly(1));
    let placement =
        if is_placed { definitions::placement(&mut table)? } else { Placement::default() };
    let kind = read_kind(&mut table)?;
    if count == Count::Cameras && !matches!(kind, Template::Body(_) | Template::Submarine(..)) {
        return Err(table.fault("count", "can be \"cameras\" only for a body or a submarine"));
    }
    if let Template::Emitter(emitter) = &kind
        && matches!(count, Count::Exactly(2..))
        && emitter.burst == 0
        && emitter.per_metre == 0.0
        && (emitter.rate == 0.0 || !table.has("rate"))
    {
        table.warn(
            "count",
            "is a number of emitters, not of bubbles; for so many bubbles at once, use `burst`",
        );
    }
    let rate_key =
        ["rate", "per_metre", "burst", "wake", "trail"].into_iter().find(|key| table.has(key));
    let group = EntityGroup {
        name: name.as_ref().map(|name| name.name.clone()),
        count,
        placement,
        link: None,
        kind,
    };
    let count_offset = table.offset_of("count");
    let rate_offset = table.offset_of(rate_key.unwrap_or("count"));
    Ok(Draft { group, name, link, count_offset, rate_offset })
}

fn emitter(table: &mut Table<'_>) -> ReadResult<Template> {
    let emitter = effects::emitter(table, Emitter::default())?;
    table.required("on", table.has("on").then(|| Template::Emitter(Box::new(emitter))))
}

fn field(table: &mut Table<'_>) -> ReadResult<Template> {
    let field = effects::field(table)?;
    table.required("on", table.has("on").then_some(Template::Field(field)))
}

fn camera(table: &mut Table<'_>) -> ReadResult<Template> {
    let kind = definitions::camera(table)?;
    let is_fixed = matches!(&kind, Template::Camera(camera) if camera.view == View::Fixed);
    table.required("target", (is_fixed || table.has("target")).then_some(kind))
}

fn action(mut table: Table<'_>) -> ReadResult<ActionDraft> {
    let at = table.get::<f64>("at")?;
    let verb = table.get::<Verb>("do")?;
    let on = NameRef::read(&mut table, "on")?;
    let operation = table.required("do", verb)?.0(&mut table)?;
    let other = operation.other_key().map_or(Ok(None), |key| NameRef::read(&mut table, key))?;
    let plays = matches!(operation, Operation::Play(_));
    let effect = if plays { table.effect_name("effect")? } else { None };
    table.finish()?;
    if plays {
        table.required("effect", effect.as_ref())?;
    } else if matches!(operation, Operation::Blend { .. }) {
        table.required("to", other.as_ref())?;
    }
    let at = table.required("at", at)?;
    table.check(check_range("at", at, 0.0, 1e12))?;
    let on = match (operation, on) {
        (Operation::ShiftOrigin(_) | Operation::Play(_), None) => None,
        (Operation::ShiftOrigin(_), Some(on)) => {
            return Err(on.fault("but shift_origin acts on everything"));
        }
        (_, on) => Some(table.required("on", on)?),
    };
    Ok(ActionDraft { action: Action { at, on: None, other: None, operation, effect }, on, other })
}

fn aim(
    ActionDraft { action, on, other }: ActionDraft,
    names: &Names<'_>,
    groups: &[EntityGroup],
    given: &[Given],
) -> ReadResult<Action> {
    let Some(on) = on else { return Ok(action) };
    let members = names.find(&on)?;
    let group = &groups[members.group];
    let others = other.as_ref().map(|other| names.find(other)).transpose()?;
    if let Some((reference, others)) = other.zip(others) {
        let kind = &groups[others.group].kind;
        if reference.key == "to" && !matches!(kind, Template::Camera(_)) {
            return Err(reference.fault(&format!("a {}; this action needs a camera", kind.name())));
        } else if reference.key == "target" && reference.name == on.name {
            return Err(reference.fault("which is what the action is `on`"));
        }
    }
    match action.operation.needs_other_than(group, given[members.group]) {
        Some(needed) => {
            Err(on.fault(&format!("a {}; this action needs {needed}", group.kind.name())))
        }
        None => Ok(Action { on: Some(members), other: others, ..action }),
    }
}

struct Names<'a> {
    drafts: &'a [Draft],
    groups: HashMap<&'a str, usize>,
}

impl<'a> Names<'a> {
    fn of(drafts: &'a [Draft]) -> ReadResult<Self> {
        let named = drafts
            .iter()
            .enumerate()
            .filter_map(|(index, draft)| Some((index, draft.name.as_ref()?)));
        let mut named: Vec<(usize, &NameRef)> = named.collect();
        named.sort_unstable_by_key(|(_, name)| name.offset);
        let mut groups = HashMap::new();
        for &(index, name) in &named {
            if groups.insert(name.name.as_str(), index).is_some() {
                return Err(name.fault("a duplicate: names must be unique"));
            }
        }
        let is_a_copy =
            |name: &str| split_copy(name).is_some_and(|(group, _)| groups.contains_key(group));
        match named.iter().find(|(_, name)| is_a_copy(&name.name)) {
            Some((_, name)) => {
                Err(name.fault("a duplicate of the name of a copy: names must be unique"))
            }
            None => Ok(Self { drafts, groups }),
        }
    }

    fn find(&self, reference: &NameRef) -> ReadResult<Members> {
        if let Some(&group) = self.groups.get(reference.name.as_str()) {
            return Ok(Members { group, copy: None });
        }
        let copy = split_copy(&reference.name)
            .and_then(|(name, copy)| Some((*self.groups.get(name)?, copy)));
        let exists = |&(group, copy): &(usize, usize)| {
            let Draft { group, link, .. } = &self.drafts[group];
            link.is_some() || !matches!(group.count, Count::Exactly(count) if copy >= count)
        };
        copy.filter(exists).map(|(group, copy)| Members { group, copy: Some(copy) }).ok_or_else(
            || {
                let known = self.drafts.iter().filter_map(|draft| draft.group.name.as_deref());
                let help = suggestion(&reference.name, known).unwrap_or_default();
                reference.fault(&format!("which is the name of nothing in this scene{help}"))
            },
        )
    }
}

/// An order in which each group comes after the one that it rides on or follows.
fn parents_first(groups: &[EntityGroup], drafts: &[Draft]) -> ReadResult<Vec<usize>> {
    let mut order = Vec::new();
    let mut reached_from = vec![None; groups.len()];
    for start in 0..groups.len() {
        let first = order.len();
        let mut next = Some(start);
        while let Some(index) = next {
            match (reached_from[index], &drafts[index].link) {
                (Some(from), Some(link)) if from == start => {
                    return Err(link.fault("which leads back here: a cycle is not allowed"));
                }
                (Some(_), _) => break,
                (None, _) => reached_from[index] = Some(start),
            }
            order.push(index);
            next = groups[index].link.map(|link| link.group);
        }
        order[first..].reverse();
    }
    Ok(order)
}
