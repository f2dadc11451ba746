//! Parts, smoothing and topology, on meshes small enough to work out by hand.

use pointmill::finishing::{PartOptions, Surface, keep_parts, smooth, topology};
use pointmill::limits::MAX_SMOOTHING_ROUNDS;
use pointmill::ndarray::{Array2, Array3};
use pointmill::{BackendKind, Engine, MeshOptions, Volume};

fn cpu() -> Engine {
    Engine::with_backend(BackendKind::Cpu).unwrap()
}

/// With a corner at `origin`, and the others at `size` along each axis.
fn add_tetrahedron(surface: &mut Surface, origin: [f32; 3], size: [f32; 3]) {
    let first = surface.vertices.len() as i32;
    let along = |axis| [0, 1, 2].map(|i| origin[i] + if i == axis { size[i] } else { 0.0 });
    surface.vertices.extend([origin, along(0), along(1), along(2)]);
    let faces = [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]];
    surface.faces.extend(faces.map(|face| face.map(|index| first + index)));
}

fn tetrahedron() -> Surface {
    let mut surface = Surface::new(Vec::new(), Vec::new());
    add_tetrahedron(&mut surface, [0.0; 3], [1.0; 3]);
    surface
}

/// Parts, open edges, non-manifold edges and collapsed faces; and whether it is watertight.
fn counts(surface: &Surface) -> ([usize; 4], bool) {
    let it = topology(surface).unwrap();
    ([it.parts, it.open_edges, it.non_manifold_edges, it.collapsed_faces], it.is_watertight())
}

#[test]
fn each_fault_of_a_mesh_is_counted() {
    let changed = |change: fn(&mut Surface)| {
        let mut surface = tetrahedron();
        change(&mut surface);
        counts(&surface)
    };
    assert_eq!(changed(|_| ()), ([1, 0, 0, 0], true));
    assert_eq!(changed(|it| it.faces.clear()), ([0; 4], false));
    assert_eq!(changed(|it| it.faces.truncate(3)), ([1, 3, 0, 0], false));
    assert_eq!(changed(|it| it.faces[0].swap(0, 1)), ([1, 3, 0, 0], false));
    assert_eq!(changed(|it| it.faces.push([1, 1, 1])), ([1, 0, 0, 1], false));
    assert_eq!(changed(|it| add_tetrahedron(it, [2.0; 3], [1.0; 3])), ([2, 0, 0, 0], true));
    // The two share no index, but both have an edge from the origin along z.
    let touching = changed(|it| add_tetrahedron(it, [-0.0; 3], [-1.0, -1.0, 1.0]));
    assert_eq!(touching, ([2, 0, 1, 0], false));
}

#[test]
fn parts_go_with_their_normals_and_attributes() {
    // One face on 0, 4, 8; two that touch at 3; two that the second joins up; and 11 is unused.
    let faces = vec![[9, 7, 3], [0, 4, 8], [10, 6, 2], [3, 5, 1], [2, 6, 12]];
    let mut whole = Surface::new(Vec::from_iter((0..13).map(|it| [f64::from(it); 3])), faces);
    whole.normals = Some(Vec::from_iter((0..13).map(|it| [it as f32; 3])));
    whole.attributes = Some(Array2::from_shape_fn((13, 2), |(row, _)| row as f32));
    let kept = |options: PartOptions| {
        let mut surface = whole.clone();
        let kept = keep_parts(&mut surface, &options).unwrap();
        assert_eq!(surface.vertices.len(), kept.vertex_indices.len());
        for (new, &old) in kept.vertex_indices.iter().enumerate() {
            assert_eq!(surface.vertices[new], [old as f64; 3]);
            assert_eq!(surface.normals.as_ref().unwrap()[new], [old as f32; 3]);
            assert_eq!(surface.attributes.as_ref().unwrap()[[new, 1]], old as f32);
        }
        (kept.vertex_indices, surface.faces, [kept.dropped_parts, kept.dropped_faces])
    };
    let all = PartOptions::default;
    assert_eq!(kept(all()).0, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12]);
    assert_eq!(
        kept(all().largest(true)),
        (vec![1, 3, 5, 7, 9], vec![[4, 3, 1], [1, 2, 0]], [2, 3])
    );
    assert_eq!(kept(all().min_faces(2)).2, [1, 1]);
    assert_eq!(kept(all().min_faces(3).largest(true)), (vec![], vec![], [3, 5]));
}

#[test]
fn a_round_is_a_step_in_and_a_step_out_and_the_rim_stays() {
    let rim = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]];
    let faces = vec![[0, 1, 4], [1, 2, 4], [2, 3, 4], [3, 0, 4]];
    let mut tent = Surface::new([&rim[..], &[[0.0, 0.0, 2.0], [9.0; 3]]].concat(), faces);
    tent.normals = Some(vec![[1.0, 0.0, 0.0]; 6]);
    smooth(&cpu(), &mut tent, 1).unwrap();
    assert_eq!(tent.vertices, [&rim[..], &[[0.0, 0.0, 1.0 + 0.53], [9.0; 3]]].concat());
    assert_eq!(tent.normals.unwrap()[4..], [[0.0, 0.0, 1.0], [1.0, 0.0, 0.0]]);
}

#[test]
fn a_ball_of_voxels_gets_round_and_keeps_its_size() {
    let length = |vector: [f32; 3]| vector.iter().map(|it| it * it).sum::<f32>().sqrt();
    let voxels = Array3::from_shape_fn((25, 25, 25), |(z, y, x)| {
        if length([x, y, z].map(|it| it as f32 - 12.0)) < 10.0 { -1.0 } else { 1.0 }
    });
    let options = MeshOptions::new(0.0).origin(-12.0).normals(true);
    let mesh = cpu().marching_cubes(Volume::new(&voxels), &options).unwrap();
    let mut ball = Surface::from_mesh(&mesh).unwrap();
    // The mean radius, and the mean of 1 - cos of the angle between normal and radius.
    let measure = |ball: &Surface| {
        let pairs = ball.vertices.iter().zip(ball.normals.as_ref().unwrap());
        let sums = pairs.fold([0.0; 2], |[radii, errors], (&at, normal)| {
            let cosine = (0..3).map(|i| at[i] * normal[i]).sum::<f32>() / length(at);
            [radii + length(at), errors + 1.0 - cosine]
        });
        sums.map(|sum| sum / ball.vertices.len() as f32)
    };
    let before = measure(&ball);
    smooth(&cpu(), &mut ball, 20).unwrap();
    let after = measure(&ball);
    assert!((after[0] / before[0] - 1.0).abs() < 0.005, "{before:?} {after:?}");
    assert!(after[1] < before[1] / 4.0, "{before:?} {after:?}");
}

#[test]
fn bad_input_is_named_and_changes_nothing() {
    let complaint = |rounds, change: fn(&mut Surface)| {
        let mut surface = tetrahedron();
        change(&mut surface);
        let before = surface.clone();
        let message = smooth(&cpu(), &mut surface, rounds).unwrap_err().to_string();
        assert_eq!(surface, before);
        message
    };
    assert_eq!(
        complaint(1, |it| it.faces[2][1] = 4),
        "faces[2, 1] is 4, but it must be at least 0 and less than the 4 vertices"
    );
    assert_eq!(
        complaint(1, |it| it.normals = Some(Vec::new())),
        "the number of rows of normals is 0, but there are 4 vertices"
    );
    assert_eq!(
        complaint(1, |it| it.vertices[3][0] = f32::INFINITY),
        "vertices[3] is [inf, 0.0, 1.0], but it must be finite"
    );
    assert_eq!(
        complaint(MAX_SMOOTHING_ROUNDS + 1, |_| ()),
        "rounds is 201, but it must be at most 200"
    );
    let mut negative = Surface::new(vec![[0.0_f32; 3]], vec![[0, -1, 0]]);
    assert!(topology(&negative).is_err());
    assert!(keep_parts(&mut negative, &PartOptions::default()).is_err());
}
