//! The escort as dolly rigs, each handed its target's position at no cost.

use dolly::prelude::{Arm, CameraRig, LookAt, Position, Rotation, Smooth};
use glam::Quat;

use crate::FRAME;

pub fn with_dolly(count: usize) -> impl FnMut() + Send {
    let rig = |index: usize| -> CameraRig {
        CameraRig::builder()
            .with(Position::new([0.0; 3]))
            .with(Rotation::new(Quat::from_rotation_y(index as f32).to_array()))
            .with(Arm::new([0.0, 2.0, 8.0]))
            .with(Smooth::new_position(1.25))
            .with(LookAt::new([0.0; 3]))
            .build()
    };
    let (mut rigs, mut travelled): (Vec<CameraRig>, f32) = ((0..count).map(rig).collect(), 0.0);
    move || {
        travelled += 8.0 * FRAME;
        for (index, rig) in rigs.iter_mut().enumerate() {
            let target = [index as f32 * 0.01, 0.0, -travelled].into();
            rig.driver_mut::<Position>().position = target;
            rig.driver_mut::<LookAt>().target = target;
            std::hint::black_box(rig.update(FRAME));
        }
    }
}
