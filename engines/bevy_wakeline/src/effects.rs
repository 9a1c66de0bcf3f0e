//! Files of effects as assets.

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AsyncReadExt, LoadContext};
use bevy::prelude::*;
use wakeline::limits::MAX_SCENE_BYTES;
use wakeline::{EffectLibrary, Scene};

use crate::sim::{WakeSim, report};

/// A file of effects. Its effects are added to the [`WakeSim`] when it loads, and again whenever it is
/// saved while a handle to it is kept. A bad file is logged, and the effects stay as they were.
#[derive(Asset, TypePath, Clone, Debug, Deref)]
pub struct EffectsFile(pub EffectLibrary);

#[derive(Default, TypePath)]
struct EffectsLoader;

impl AssetLoader for EffectsLoader {
    type Asset = EffectsFile;
    type Settings = ();
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        context: &mut LoadContext<'_>,
    ) -> Result<EffectsFile> {
        let mut contents = Vec::new();
        reader.take(MAX_SCENE_BYTES as u64 + 1).read_to_end(&mut contents).await?;
        let library = EffectLibrary::parse(&contents)?;
        for warning in Scene::parse(&contents).iter().flat_map(Scene::warnings) {
            warn!("{}: {warning}", context.path());
        }
        Ok(EffectsFile(library))
    }

    fn extensions(&self) -> &[&str] {
        &["effects.toml"]
    }
}

/// Keeps the plugin's own files loaded.
#[derive(Resource)]
struct KeptFiles(
    #[expect(dead_code, reason = "dropping a handle unloads its file")] Vec<Handle<EffectsFile>>,
);

pub(crate) fn set_up(app: &mut App, paths: &[String]) {
    let Some(server) = app.world().get_resource::<AssetServer>().cloned() else {
        if !paths.is_empty() {
            error!("files of effects need Bevy's `AssetPlugin`, added before `WakelinePlugin`");
        }
        return;
    };
    app.init_asset::<EffectsFile>()
        .init_asset_loader::<EffectsLoader>()
        .add_systems(PreUpdate, add_loaded);
    app.insert_resource(KeptFiles(paths.iter().map(|path| server.load(path.clone())).collect()));
}

fn add_loaded(
    mut sim: ResMut<WakeSim>,
    mut events: MessageReader<AssetEvent<EffectsFile>>,
    files: Res<Assets<EffectsFile>>,
) {
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event
            && let Some(file) = files.get(*id)
        {
            report(sim.add_effects(file), "a file of effects");
            sim.effect_loads += 1;
        }
    }
}
