//! Copying between transforms and poses.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use wakeline::Pose;

use crate::components::{Driver, WakeBody};
use crate::sim::{WakeSim, fraction, report};

/// The position and the orientation of a `Transform` or a `GlobalTransform`.
pub fn pose_of(transform: impl Into<GlobalTransform>) -> Pose {
    let affine = transform.into().affine();
    let place = Pose::at(affine.translation.to_array());
    let [back, up] = [affine.matrix3.z_axis, affine.matrix3.y_axis];
    // What is scaled to nothing has no axes.
    if back.cross(up) == Vec3A::ZERO {
        place
    } else {
        place.facing((-back).to_array(), up.to_array())
    }
}

/// A pose as a `Transform`, at a scale of 1.
pub fn transform_of(pose: &Pose) -> Transform {
    Transform::from_translation(pose.position.to_array().into())
        .with_rotation(Quat::from_array(pose.rotation().to_array()))
}

/// Gives the simulation the poses that the game has written.
pub(crate) fn read_transforms(
    mut sim: ResMut<WakeSim>,
    mut bodies: Query<(Entity, &mut WakeBody, &Transform, Option<&ChildOf>)>,
    ancestors: Query<(&Transform, Option<&ChildOf>)>,
) {
    for (entity, mut body, transform, parent) in &mut bodies {
        let Some(tie) = &mut body.bypass_change_detection().tie else { continue };
        let has_moved = std::mem::replace(&mut tie.transform, *transform) != *transform;
        if !has_moved
            && (tie.driver != Driver::Transform || parent.is_none() && tie.attached.is_none())
        {
            continue;
        }
        // The transform of what the simulation moves is behind it, so what rides on that is attached.
        let mut placed = GlobalTransform::from(*transform);
        let mut carrier = None;
        let mut next = parent.map(ChildOf::parent);
        while let Some((ancestor, (above, parent))) =
            next.zip(next.and_then(|next| ancestors.get(next).ok()))
        {
            carrier = sim
                .sim_entity(ancestor)
                .filter(|&body| tie.driver == Driver::Transform && is_driven(&sim, body));
            if carrier.is_some() {
                placed = Transform::from_scale(above.scale) * placed;
                break;
            }
            placed = *above * placed;
            next = parent.map(ChildOf::parent);
        }
        let pose = pose_of(placed);
        let attached = carrier.map(|carrier| (carrier, pose));
        match (tie.driver, std::mem::replace(&mut tie.attached, attached), carrier) {
            (Driver::Camera, ..) => {}
            (Driver::Submarine | Driver::Torpedo, ..) => {
                _ = report(sim.teleport(tie.body, pose), entity)
            }
            (_, before, Some(_)) if before == attached => {}
            (_, _, Some(carrier)) => _ = report(sim.attach(tie.body, carrier, pose), entity),
            (_, Some(_), None) => {
                _ = report(sim.detach(tie.body).and_then(|()| sim.teleport(tie.body, pose)), entity)
            }
            (_, None, None) => {
                if let Ok(written) = sim.world_mut().query_one_mut::<&mut Pose>(tie.body) {
                    *written = pose;
                }
            }
        }
    }
}

fn is_driven(sim: &WakeSim, body: wakeline::hecs::Entity) -> bool {
    sim.submarine(body).is_some() || sim.torpedo(body).is_some() || sim.camera(body).is_some()
}

type Placed<'a> =
    (&'a mut WakeBody, &'a mut Transform, Option<&'a ChildOf>, Option<&'a mut Projection>);

/// Puts submarines, torpedoes and cameras where they were at the frame's moment in the last tick.
pub(crate) fn write_transforms(
    sim: Res<WakeSim>,
    time: Res<Time<Fixed>>,
    mut bodies: Query<Placed<'static>>,
    parents: Query<&GlobalTransform>,
) {
    let fraction = fraction(&time);
    let place =
        |(mut body, mut transform, parent, _): <Placed<'static> as QueryData>::Item<'_, '_>,
         pose: Pose| {
            let Some(tie) = &mut body.bypass_change_detection().tie else { return };
            // A transform that the game has written waits for the next tick, which takes it as a teleport.
            if *transform == tie.transform || tie.driver == Driver::Camera {
                let mut placed = transform_of(&pose);
                if let Some(parent) = parent.and_then(|parent| parents.get(parent.parent()).ok()) {
                    placed = GlobalTransform::from(placed).reparented_to(parent);
                }
                *transform = placed.with_scale(transform.scale);
                tie.transform = *transform;
            }
        };
    let hulls =
        sim.submarines().map(|state| state.entity).chain(sim.torpedoes().map(|state| state.entity));
    let poses = hulls.filter_map(|body| Some((body, sim.pose_between(body, fraction).ok()?)));
    for (body, pose) in poses.chain(sim.ending_torpedoes(fraction)) {
        if let Some(item) = sim.bevy_entity(body).and_then(|entity| bodies.get_mut(entity).ok()) {
            place(item, pose);
        }
    }
    for camera in sim.cameras() {
        if let Some(mut item) =
            sim.bevy_entity(camera).and_then(|entity| bodies.get_mut(entity).ok())
            && let Ok(view) = sim.viewpoint_between(camera, 1.0, fraction)
        {
            let fov = view.fov_degrees.to_radians();
            if let Some(projection) = &mut item.3
                && matches!(&**projection, Projection::Perspective(lens) if lens.fov != fov)
                && let Projection::Perspective(lens) = &mut **projection
            {
                lens.fov = fov;
            }
            place(item, view.pose);
        }
    }
}
